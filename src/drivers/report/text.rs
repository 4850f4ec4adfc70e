//! A report in a few lines.

use std::fmt;

use super::Report;

/// The verdict, then each figure that is not zero, and then what went wrong or was left open.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "verdict: {}", self.verdict)?;
        let figures = [
            ("entries", self.entries),
            ("overlaps", self.overlaps),
            ("refused", self.refused),
            ("abandoned", self.abandoned),
            ("messages", self.total_messages()),
            ("control messages", self.control_messages.values().sum()),
            ("lost", self.lost_messages),
            ("duplicated", self.duplicated_messages),
            ("unhandled", self.unhandled),
        ];
        for (name, count) in figures.into_iter().filter(|&(_, count)| count > 0) {
            write!(f, "\n{name}: {count}")?;
        }
        if self.entries > 0 {
            write!(f, "\nwait: median {:.1?}, longest {:.1?}", self.wait.p50, self.wait.max)?;
        }
        let mut lines = Vec::from_iter(
            self.faults.iter().map(|fault| format!("at {:.1?}, {}", fault.at, fault.what)),
        );
        lines.extend(self.property.map(|name| format!("`{}` does not hold", name.escape_debug())));
        lines.extend(self.first_overlap.map(|overlap| overlap.to_string()));
        lines.extend(self.poisoned_by.map(|process| format!("poisoned at process {process}")));
        lines.extend(self.stuck.as_ref().map(ToString::to_string));
        lines.extend(self.caveats.iter().map(|caveat| format!("not checked in full: {caveat}")));
        lines.iter().chain(&self.ignored).try_for_each(|line| write!(f, "\n{line}"))
    }
}
