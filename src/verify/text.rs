//! The report card in words.

use std::fmt;

use super::CausalOrder;
use super::card::{Extent, Finding, ReportCard};
use super::runs::FAULTY_MESSAGES;
use crate::actor::{FaultKind, Verdict};
use crate::catalogue::Kind;
use crate::render::Diagram;

/// A name, an answer, and what that rests on.
type Row = [String; 3];

impl fmt::Display for ReportCard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(None))
    }
}

impl ReportCard {
    /// With the `program` that has the command line, each failure gets the command that repeats it.
    pub(crate) fn to_text(&self, program: Option<&str>) -> String {
        let mut sections = vec![self.headline(), self.table(), self.legend()];
        let in_headline = self.reservations();
        let caveats = self.caveats.iter().filter(|caveat| !in_headline.contains(&caveat.as_str()));
        sections.extend(caveats.map(|caveat| format!("  Mind: {caveat}.")));
        let told =
            self.rebase.iter().chain(self.unclaimed_faults().filter(|_| self.failure().is_none()));
        for finding in self.properties.iter().chain(told).filter(|finding| finding.has_failed()) {
            sections.push(self.title(finding));
            let picture = |trace| Diagram::of_failure(trace).states(self.algorithm).to_string();
            sections.extend(finding.counterexample.as_ref().map(picture));
            let command = program.zip(finding.repeat.as_ref());
            sections.extend(
                command.map(|(program, repeat)| format!("  Repeat it: {program} {repeat}")),
            );
        }
        let reordering = self
            .reordering
            .repeat
            .as_ref()
            .filter(|_| self.reordering.has_failed() && self.reordering.fault.is_none());
        if let Some((program, repeat)) = program.zip(reordering) {
            sections.push(format!("See why it needs FIFO links: {program} {repeat}"));
        }
        sections.join("\n\n")
    }

    /// What a reader of a pass must know, even one who reads only its first line.
    pub(super) fn reservations(&self) -> Vec<&'static str> {
        let all = [
            (self.has_no_property, "it states no property, so only its handlers were checked"),
            (
                self.properties.iter().all(|finding| finding.proved.is_empty()),
                "it was only sampled, since no proof of even a small system ended in time",
            ),
            (
                self.long_runs.last().is_some_and(|run| run.cut_short),
                "the long run ended before a 16-bit counter could wrap",
            ),
            (
                self.rebase.as_ref().is_some_and(Finding::has_failed),
                "its `rebase` is wrong, and was not used",
            ),
        ];
        let applies = |(applies, text)| (applies && self.verdict == Verdict::Ok).then_some(text);
        all.into_iter().filter_map(applies).collect()
    }

    fn headline(&self) -> String {
        let open =
            self.properties.iter().filter(|finding| finding.verdict == Verdict::Inconclusive);
        let rest = match self.verdict {
            Verdict::Inconclusive if self.was_interrupted => {
                ", since it was interrupted".to_owned()
            }
            Verdict::Inconclusive => {
                format!("; not established: {}", Vec::from_iter(open.map(label)).join(", "))
            }
            Verdict::Ok => {
                [vec![", as far as each line says"], self.reservations()].concat().join("; ")
            }
            _ if self.failure().is_some_and(|failure| failure.fault.is_some()) => {
                ", under a fault that it claims to survive".to_owned()
            }
            _ => String::new(),
        };
        format!("{}: {}{rest}", self.algorithm.name(), self.verdict)
    }

    fn table(&self) -> String {
        let mut rows = Vec::from_iter(self.properties.iter().map(|finding| self.row(finding)));
        rows.extend(self.depth().into_iter().chain(self.tolerance()).chain(self.order_and_cost()));
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let (names, verdicts) = (width(0), width(1));
        let line = |[name, verdict, rest]: &Row| {
            format!("  {name:names$}  {verdict:verdicts$}  {rest}").trim_end().to_owned()
        };
        Vec::from_iter(rows.iter().map(line)).join("\n")
    }

    fn legend(&self) -> String {
        let work = match self.algorithm.kind {
            Kind::Lock(_) => "that each enter up to twice",
            Kind::Commit => "and up to 2 transactions",
            Kind::Actor => "that get each input up to twice",
        };
        format!(
            "  3x2 is 3 processes {work}, and ∞ is any number.\n  \
             A proof covers every order of events, and a sample some random ones."
        )
    }

    fn title(&self, finding: &Finding) -> String {
        let what = finding.detail.clone().unwrap_or(finding.verdict.to_string());
        match finding.fault {
            Some(fault) if self.algorithm.spec.survives.contains(&fault) => {
                format!("It claims to survive {}, but does not: {what}", fault_name(fault))
            }
            Some(fault) => {
                format!("It does not survive {}, nor claims to: {what}", fault_name(fault))
            }
            None => format!("{}: {what}", label(finding)),
        }
    }

    fn unclaimed_faults(&self) -> impl Iterator<Item = &Finding> {
        let claimed = self.algorithm.spec.survives;
        self.faults.iter().filter(|line| line.fault.is_some_and(|fault| !claimed.contains(&fault)))
    }

    fn row(&self, finding: &Finding) -> Row {
        let (verdict, rest) = match finding.verdict {
            Verdict::Inconclusive => ("not established".to_owned(), self.reason(finding)),
            verdict => (verdict.to_string(), evidence(finding)),
        };
        [label(finding), verdict, rest]
    }

    fn reason(&self, finding: &Finding) -> String {
        match finding.failed_at.zip(finding.detail.as_ref()) {
            Some((extent, doubt)) => format!("at {}, {doubt}", size(extent)),
            None if self.failure().is_some() => "another failure came first".to_owned(),
            None if self.was_interrupted => "it was interrupted".to_owned(),
            None => "the time or the work ran out".to_owned(),
        }
    }

    fn depth(&self) -> Vec<Row> {
        let runs = self
            .long_runs
            .iter()
            .map(|run| format!("{}x{} in {} steps", run.processes, run.entries, run.steps));
        let runs = (!self.long_runs.is_empty()).then(|| {
            [
                "long runs".to_owned(),
                self.long_runs.len().to_string(),
                Vec::from_iter(runs).join(", "),
            ]
        });
        let rebase = self.rebase.as_ref().map(|rebase| match rebase.verdict {
            Verdict::Ok => {
                ["rebase", "ok", "∞ rests on it; it held in those proofs and the long runs"]
                    .map(str::to_owned)
            }
            _ => ["rebase".to_owned(), "wrong".to_owned(), evidence(rebase)],
        });
        runs.into_iter().chain(rebase).collect()
    }

    /// What it does not claim is told, and fails nothing.
    fn tolerance(&self) -> Vec<Row> {
        let row = |name: String, finding: &Finding, [if_ok, if_not]: [&str; 2]| match finding
            .verdict
        {
            Verdict::Inconclusive if self.failure().is_some() => None,
            Verdict::Inconclusive => Some([name, "unknown".to_owned(), self.reason(finding)]),
            Verdict::Ok => Some([name, if_ok.to_owned(), evidence(finding)]),
            verdict => Some([name, if_not.to_owned(), format!("{verdict} {}", evidence(finding))]),
        };
        let faults = self.unclaimed_faults().filter_map(|it| row(label(it), it, ["yes", "no"]));
        let order = row("needs FIFO links".to_owned(), &self.reordering, ["no", "yes"]);
        faults.chain(order.filter(|_| self.reordering.fault.is_none())).collect()
    }

    fn order_and_cost(&self) -> Vec<Row> {
        let order = self.causal_order.map(|order| {
            let (answer, how) = match order {
                CausalOrder::Yes => {
                    ("yes", "sample: no request was served before one that led to it")
                }
                CausalOrder::Direct => (
                    "direct",
                    "sample: kept for a request heard of from its own sender, not through others",
                ),
                CausalOrder::No => {
                    ("no", "a request was served before one that its process had heard of")
                }
            };
            ["causal order", answer, how].map(str::to_owned)
        });
        let cost = self.messages_per_entry.map(|(processes, mean)| {
            let how = format!("sample: {processes} processes that keep asking, simulated");
            ["messages per entry".to_owned(), format!("{mean:.2}"), how]
        });
        order.into_iter().chain(cost).collect()
    }
}

fn label(finding: &Finding) -> String {
    match finding.fault {
        Some(fault) => format!("survives {}", fault_name(fault)),
        None => finding.name.escape_debug().to_string(),
    }
}

fn fault_name(fault: FaultKind) -> &'static str {
    match fault {
        FaultKind::Loss => "loss",
        FaultKind::Duplication => "duplication",
        FaultKind::Crash => "a crash",
        FaultKind::Restart => "a restart",
        FaultKind::Reordering => "reordering",
    }
}

fn evidence(finding: &Finding) -> String {
    if let Some(extent) = finding.failed_at {
        return format!("at {}", size(extent));
    }
    let (one, several) = match finding.fault {
        Some(FaultKind::Loss | FaultKind::Duplication) => {
            (" with 1".to_owned(), format!(" with up to {FAULTY_MESSAGES}"))
        }
        _ => Default::default(),
    };
    let sizes: Vec<_> = finding.proved.iter().copied().map(size).collect();
    let timeouts = finding.proved.iter().filter_map(|extent| extent.early_timeouts).min();
    let timeouts =
        timeouts.map(|most| format!(", early timeouts up to {most}")).unwrap_or_default();
    let proof = (!sizes.is_empty()).then(|| format!("proof{one}: {}{timeouts}", sizes.join(" ")));
    let sample = finding.sampled.map(|sampled| {
        format!(
            "sample{several}: {} up to {}x{}",
            if sampled.runs == 1 { "1 run".to_owned() } else { format!("{} runs", sampled.runs) },
            sampled.processes,
            sampled.entries
        )
    });
    let is_copied = finding.fault == Some(FaultKind::Duplication);
    let copies = is_copied.then(|| "a copy comes right behind its message".to_owned());
    Vec::from_iter([proof, sample, copies, finding.detail.clone()].into_iter().flatten()).join("; ")
}

fn size(Extent { processes, entries, .. }: Extent) -> String {
    match entries {
        None => format!("{processes}x∞"),
        Some(0) => format!("{processes} processes"),
        Some(most) => format!("{processes}x{most}"),
    }
}
