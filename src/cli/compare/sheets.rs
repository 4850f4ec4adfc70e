//! The tables and their wording, which the terminal and the page share.

use super::bench::{HOLD, T};
use super::load::SPACING;
use super::row::{Comparison, Row};
use crate::cli::output::count;

pub struct Sheet {
    pub title: &'static str,
    pub columns: &'static [Column],
    /// Terms of the headings, and what each means.
    pub key: &'static [[&'static str; 2]],
}

pub struct Column {
    /// Two lines, to keep the column narrow.
    pub heading: [&'static str; 2],
    pub cell: fn(&Row) -> String,
}

const fn column(above: &'static str, below: &'static str, cell: fn(&Row) -> String) -> Column {
    Column { heading: [above, below], cell }
}

pub const SHEETS: [Sheet; 2] = [
    Sheet {
        title: "Messages per entry",
        columns: &[
            column("light", "measured", |row| figure(row.light.messages)),
            column("light", "theory", |row| figure(row.light.theory)),
            column("light", "sends", |row| figure(row.light.sends_with_multicast)),
            column("light", "busiest", |row| figure(row.light.busiest)),
            column("saturated", "measured", |row| figure(row.saturated.messages)),
            column("sat.", "theory", |row| figure(row.saturated.theory)),
            column("sat.", "sends", |row| figure(row.saturated.sends_with_multicast)),
            column("sat.", "busiest", |row| figure(row.saturated.busiest)),
        ],
        key: &[
            ["theory", "the algorithm's formula; - if it has none for this load"],
            ["sends", "the messages, if a broadcast or multicast counts as one"],
            ["busiest", "the messages that the busiest process sends and receives"],
        ],
    },
    Sheet {
        title: "Time, fairness and one crash",
        columns: &[
            column("response", "light", |row| figure(row.light.response)),
            column("resp.", "sat.", |row| figure(row.saturated.response)),
            column("hand-over", "sat.", |row| figure(row.saturated.hand_over)),
            column("h.-o.", "pair", |row| figure(row.pair_hand_over)),
            column("overtaken", "(most)", overtaken),
            column("idle", "crash", blocked_by_idle),
            column("holder", "crash", |row| row.crash.blocked_by_holder.to_string()),
            column("needs", "alone", |row| row.crash.needed_alone.to_string()),
            column("entries", "per s", |row| with_decimals(row.entries_per_second, 0)),
        ],
        key: &[
            ["response, resp.", "from request to entry, in T"],
            [
                "hand-over, h.-o.",
                "from one exit to the next entry, in T; pair: when only two contend",
            ],
            ["overtaken", "entries that waited for a later request (the most that one waited for)"],
            [
                "idle crash",
                "mean of the others blocked, as each process in turn crashes while idle",
            ],
            ["holder crash", "the others blocked when the holder crashes"],
            ["needs alone", "the processes whose crash blocks process N-1 when it alone asks"],
            ["entries per s", "on this machine's real threads, with no delay; - with --simulate"],
        ],
    },
];

/// An algorithm, and why one of its figures is not what a textbook leads one to expect.
pub type Surprise = (&'static str, &'static str);

pub const LIGHT_LOADS: [Surprise; 1] = [(
    "token-ring",
    "passes its token whether or not anyone asks, so it pays for the time between requests.",
)];

pub const HAND_OVERS: [Surprise; 3] = [
    ("central", "hands over in T, not 2 T, when the coordinator is one of the two."),
    (
        "maekawa",
        "hands over in T, not 2 T, when the vote that two quorums share belongs to one of the two.\n\
         A saturated run with fixed delays often enters in such an order, so the pair is the fairer test.",
    ),
    ("majority", "hands over in T at N = 3, where the holder's vote and one's own are enough."),
];

/// Those of `all` that concern a built-in algorithm in `rows`.
pub fn surprises(rows: &[Row], all: &[Surprise]) -> Vec<Surprise> {
    let is_there = |name| rows.iter().any(|row| row.algorithm == name && row.family.is_some());
    all.iter().copied().filter(|&(name, _)| is_there(name)).collect()
}

/// How the figures were obtained, a sentence to a line.
pub fn conditions(Comparison { seed, samples, .. }: &Comparison) -> [String; 3] {
    let samples = count(*samples, "entry", "entries");
    let hold = HOLD.div_duration_f64(T);
    [
        format!("Simulated with seed {seed}, over at least {samples} a run."),
        format!(
            "A message takes T and a holder stays {hold} T; for overtakes, 0 to 2 T and 0.1 T."
        ),
        format!(
            "Light load is one request every {SPACING} T. Saturated (sat.), all ask again at once."
        ),
    ]
}

fn figure(value: impl Into<Option<f64>>) -> String {
    with_decimals(value.into(), 2)
}

fn with_decimals(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.decimals$}"))
}

fn overtaken(Row { fairness, .. }: &Row) -> String {
    format!("{:.1}% ({})", fairness.overtaken * 100.0, fairness.most_overtakes)
}

fn blocked_by_idle(row: &Row) -> String {
    format!("{:.1}", row.crash.mean_blocked_by_idle())
}
