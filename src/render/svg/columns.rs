//! The logical axis: each moment gets the first column that keeps the picture true and clear.
//!
//! As with Lamport time, a moment comes after its process's last one and after the send that it
//! receives. Entries and exits also keep their order, so that bars overlap only if their holders
//! did. A fault, a lull, a fold, a loop or the violation parts all that came before it from all that
//! comes after.

use crate::actor::ProcessId;
use crate::render::arrows::Fate;
use crate::render::excerpt::{Excerpt, LULL};
use crate::render::moments::Moment;
use crate::trace::EventKind;

/// An arrow slants by a column for each this many lanes, up to [`MAX_SLANT`] columns.
const LANES_PER_COLUMN: usize = 2;
const MAX_SLANT: usize = 3;
/// An arrow that crosses a lane within this part of a column from a step seems to touch it.
const TOUCH: f64 = 0.3;
/// How many columns a step may give way so as not to touch an arrow.
const MAX_DODGE: u64 = 3;

#[derive(Clone, Copy)]
struct Cell {
    column: u64,
    lane: usize,
}

/// The steps and arrows that have their places.
#[derive(Default)]
struct Grid {
    steps: Vec<Cell>,
    arrows: Vec<(Cell, Cell)>,
}

/// The column of each moment in the excerpt's span.
pub(super) fn assign(excerpt: &Excerpt, lanes: &[ProcessId]) -> Vec<u64> {
    let Excerpt { timeline, span, .. } = excerpt;
    let lane_of = |process| lane_of(lanes, process);
    let mut columns: Vec<u64> = Vec::with_capacity(span.len());
    let mut grid = Grid::default();
    let mut latest_of = vec![0; timeline.trace.header().processes];
    let mut latest_loss_to = latest_of.clone();
    let (mut latest, mut floor, mut latest_passage) = (0, 0, 0);
    let mut hidden_in_a_row = 0;
    for now in span.clone() {
        if let Some(fold) = excerpt.fold_of(now) {
            latest += u64::from(fold.start == now);
            (floor, hidden_in_a_row) = (latest, 0);
            columns.push(latest);
            continue;
        }
        let (moment, arrow) = (&timeline.moments[now], timeline.arrow_into(now));
        let send = arrow.and_then(|arrow| {
            let column = columns[arrow.sent.checked_sub(span.start)?];
            Some(Cell { column, lane: lane_of(arrow.from) })
        });
        // All the orders in which this moment has a place, each with the last column so far.
        let mut orders = [
            moment.process().map(|process| &mut latest_of[process]),
            arrow.filter(|it| it.fate == Fate::Lost(now)).map(|it| &mut latest_loss_to[it.to]),
            is_passage(moment).then_some(&mut latest_passage),
        ];
        hidden_in_a_row = if excerpt.shows(now) { 0 } else { hidden_in_a_row + 1 };
        let is_divide = moment.is_outage()
            || timeline.violation() == Some(now)
            || timeline.loop_start == Some(now)
            || hidden_in_a_row == LULL;
        let mut column = if is_divide { latest } else { floor };
        column = orders.iter().flatten().fold(column, |column, last| column.max(**last));
        column = column.max(send.map_or(0, |send| send.column));
        column += u64::from(hidden_in_a_row == LULL);
        // A hidden moment takes no room, but still passes on what it comes after.
        if excerpt.shows(now) {
            column += 1;
            if let Some(lane) = moment.process().map(lane_of) {
                let send = send.filter(|_| arrow.is_some_and(|arrow| excerpt.shows_arrow(arrow)));
                column = grid.add(Cell { column, lane }, send);
            }
        }
        orders.iter_mut().flatten().for_each(|last| **last = column);
        if is_divide {
            floor = column;
        }
        latest = latest.max(column);
        columns.push(column);
    }
    columns
}

/// A process that takes part only in hidden moments has no lane, and its place does not matter.
pub(super) fn lane_of(lanes: &[ProcessId], process: ProcessId) -> usize {
    lanes.iter().position(|&other| other == process).unwrap_or(0)
}

impl Grid {
    /// Puts a step in `earliest` or a little later, with an arrow from `send`. Returns its column.
    fn add(&mut self, earliest: Cell, send: Option<Cell>) -> u64 {
        let slanted = send.map_or(0, |send| {
            let slant = send.lane.abs_diff(earliest.lane).div_ceil(LANES_PER_COLUMN);
            send.column + slant.min(MAX_SLANT) as u64
        });
        let first = Cell { column: earliest.column.max(slanted), ..earliest };
        let mut choices =
            (0..=MAX_DODGE).map(|dodge| Cell { column: first.column + dodge, ..first });
        let cell = choices.find(|&cell| self.is_clear(cell, send)).unwrap_or(first);
        self.steps.push(cell);
        self.arrows.extend(send.map(|send| (send, cell)));
        cell.column
    }

    fn is_clear(&self, cell: Cell, send: Option<Cell>) -> bool {
        !self.arrows.iter().any(|&arrow| touches(arrow, cell))
            && send.is_none_or(|send| !self.steps.iter().any(|&step| touches((send, cell), step)))
    }
}

/// Whether the arrow passes through a step on a lane between its ends.
fn touches((from, to): (Cell, Cell), step: Cell) -> bool {
    let share = (step.lane as f64 - from.lane as f64) / (to.lane as f64 - from.lane as f64);
    let crossing = from.column as f64 + share * (to.column - from.column) as f64;
    0.0 < share && share < 1.0 && (crossing - step.column as f64).abs() < TOUCH
}

fn is_passage(moment: &Moment) -> bool {
    use EventKind::{Access, Enter, Exit, Note, Refused};
    moment.events.iter().any(|event| {
        matches!(event.kind, Enter { .. } | Exit | Refused | Access { .. } | Note { .. })
    })
}
