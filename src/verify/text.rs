//! The report card in words.

use std::fmt;

use super::CausalOrder;
use super::card::{Extent, Finding, ReportCard};
use crate::actor::Verdict;
use crate::catalogue::Kind;
use crate::render::Diagram;

impl fmt::Display for ReportCard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(None))
    }
}

impl ReportCard {
    /// With the `program` that has the command line, each failure gets the command that repeats it.
    pub(crate) fn to_text(&self, program: Option<&str>) -> String {
        let mut rows: Vec<_> = self.properties.iter().map(|finding| row(finding, self)).collect();
        rows.extend(self.observations());
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let (names, verdicts) = (width(0), width(1));
        let line = |[name, verdict, rest]: &[String; 3]| {
            format!("  {name:names$}  {verdict:verdicts$}  {rest}").trim_end().to_owned()
        };
        let table = rows.iter().map(line).collect::<Vec<_>>().join("\n");
        let mut sections = vec![self.headline(), table, self.legend()];
        sections.extend(self.caveats.iter().map(|caveat| format!("  Mind: {caveat}.")));
        for finding in self.properties.iter().filter(|finding| finding.has_failed()) {
            let (name, detail) = (finding.name.escape_debug(), finding.detail.as_deref());
            sections.push(format!(
                "{name}: {}",
                detail.map_or(finding.verdict.to_string(), str::to_owned)
            ));
            let picture = |trace| Diagram::new(trace).states(self.algorithm).to_string();
            sections.extend(finding.counterexample.as_ref().map(picture));
            let command = program.zip(finding.repeat.as_ref());
            sections.extend(
                command.map(|(program, repeat)| format!("  Repeat it: {program} {repeat}")),
            );
        }
        let reordering = self.reordering.repeat.as_ref().filter(|_| self.reordering.has_failed());
        if let Some((program, repeat)) = program.zip(reordering) {
            sections.push(format!("See why it needs FIFO links: {program} {repeat}"));
        }
        sections.join("\n\n")
    }

    fn headline(&self) -> String {
        let open =
            self.properties.iter().filter(|finding| finding.verdict == Verdict::Inconclusive);
        let open: Vec<_> = open.map(|finding| finding.name.escape_debug().to_string()).collect();
        let reservation = match self.verdict {
            Verdict::Inconclusive if self.was_interrupted => {
                ", since it was interrupted".to_owned()
            }
            Verdict::Inconclusive => format!("; not established: {}", open.join(", ")),
            Verdict::Ok if open.is_empty() => ", as far as each line says".to_owned(),
            Verdict::Ok => {
                format!(", as far as each line says; not established: {}", open.join(", "))
            }
            _ => String::new(),
        };
        format!("{}: {}{reservation}", self.algorithm.name(), self.verdict)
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

    /// What is told, and fails nothing.
    fn observations(&self) -> Vec<[String; 3]> {
        let needs_fifo = match self.reordering.verdict {
            Verdict::Inconclusive => None,
            Verdict::Ok => Some(("no", evidence(&self.reordering))),
            verdict => Some((
                "yes",
                format!("{verdict} on links that reorder, {}", evidence(&self.reordering)),
            )),
        };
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
            (answer, how.to_owned())
        });
        let cost = self.messages_per_entry.map(|(processes, mean)| {
            let how = format!("sample: {processes} processes that keep asking, simulated");
            ["messages per entry".to_owned(), format!("{mean:.2}"), how]
        });
        let told = [("causal order", order), ("needs FIFO links", needs_fifo)].into_iter();
        let told = told
            .filter_map(|(name, one)| one.map(|(answer, how)| [name.into(), answer.into(), how]));
        told.chain(cost).collect()
    }
}

fn row(finding: &Finding, card: &ReportCard) -> [String; 3] {
    let (verdict, rest) = match finding.verdict {
        Verdict::Inconclusive => ("not established".to_owned(), reason(finding, card)),
        verdict => (verdict.to_string(), evidence(finding)),
    };
    [finding.name.escape_debug().to_string(), verdict, rest]
}

fn reason(finding: &Finding, card: &ReportCard) -> String {
    if let Some((extent, doubt)) = finding.failed_at.zip(finding.detail.as_ref()) {
        return format!("at {}, {doubt}", size(extent));
    }
    let reason = match finding.name {
        _ if card.failure().is_some() => "another failure came first",
        _ if card.was_interrupted => "it was interrupted",
        "starvation" => {
            "none was found, but the search did not end; clocks or counters need `rebase`"
        }
        _ => "the time ran out",
    };
    reason.to_owned()
}

fn evidence(finding: &Finding) -> String {
    if let Some(extent) = finding.failed_at {
        return format!("at {}", size(extent));
    }
    let sizes: Vec<_> = finding.proved.iter().copied().map(size).collect();
    let timeouts = finding.proved.iter().filter_map(|extent| extent.early_timeouts).min();
    let timeouts =
        timeouts.map(|most| format!(", early timeouts up to {most}")).unwrap_or_default();
    let proof = (!sizes.is_empty()).then(|| format!("proof: {}{timeouts}", sizes.join(" ")));
    let sample = finding.sampled.map(|sampled| {
        format!(
            "sample: {} up to {}x{}",
            if sampled.runs == 1 { "1 run".to_owned() } else { format!("{} runs", sampled.runs) },
            sampled.processes,
            sampled.entries
        )
    });
    Vec::from_iter([proof, sample, finding.detail.clone()].into_iter().flatten()).join("; ")
}

fn size(extent: Extent) -> String {
    format!(
        "{}x{}",
        extent.processes,
        extent.entries.map_or("∞".to_owned(), |most| most.to_string())
    )
}
