//! What a story calls the objects: the names that they have in the user's source, if that is at hand.

use std::collections::BTreeMap;
use std::{env, fs};

use crate::model::graph::Site;
use crate::model::runtime::{ObjectInfo, Owner};

pub(super) struct Names {
    /// By the id of the word.
    names: Vec<String>,
    /// Says where the objects come from whose names do not tell.
    pub(super) legend: Vec<String>,
}

pub(crate) fn place(site: Site) -> String {
    format!("{}:{}", site.file(), site.line())
}

impl Names {
    /// Only the objects that are `told` get names, so that few need a number.
    pub(super) fn new(
        objects: &[ObjectInfo],
        told: impl Iterator<Item = usize>,
        threads: &[String],
    ) -> Self {
        let whole = |word: usize| match objects[word].owner {
            Owner::Object(whole) => whole,
            _ => word,
        };
        let mut namesakes: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut told: Vec<_> =
            told.map(whole).filter(|&it| matches!(objects[it].owner, Owner::Itself)).collect();
        told.sort_unstable();
        told.dedup();
        let mut sources = BTreeMap::new();
        for word in told {
            let ObjectInfo { name, site, kind, .. } = &objects[word];
            let name = name.clone().or_else(|| {
                let source: &String = sources.entry(site.file()).or_insert_with(|| source_of(site));
                name_in(source.lines().nth(site.line() as usize - 1)?, site.column() as usize)
            });
            namesakes.entry(name.unwrap_or_else(|| kind.noun.to_owned())).or_default().push(word);
        }

        let (mut names, mut legend) = (vec![String::new(); objects.len()], Vec::new());
        for (name, words) in namesakes {
            for (number, &word) in (1..).zip(&words) {
                let ObjectInfo { site, kind, .. } = objects[word];
                names[word] =
                    if words.len() == 1 { name.clone() } else { format!("{name}#{number}") };
                if name == kind.noun
                    || objects[words[0]].site != objects[words[words.len() - 1]].site
                {
                    legend.push(format!("{} is the {} from {site}", names[word], kind.noun));
                }
            }
        }
        for (word, object) in objects.iter().enumerate() {
            match object.owner {
                Owner::Itself => {}
                Owner::Object(whole) => names[word] = names[whole].clone(),
                Owner::Thread(thread) => {
                    names[word] = threads.get(thread).cloned().unwrap_or_default()
                }
            }
        }
        Self { names, legend }
    }

    pub(super) fn of(&self, word: usize) -> &str {
        &self.names[word]
    }
}

/// The path is from the workspace's root, and a test runs in its package's.
fn source_of(site: Site) -> String {
    let here = env::current_dir().unwrap_or_default();
    here.ancestors()
        .find_map(|root| fs::read_to_string(root.join(site.file())).ok())
        .unwrap_or_default()
}

/// The variable or field to which the expression at `column` is given.
fn name_in(line: &str, column: usize) -> Option<String> {
    let before: String = line.chars().take(column.saturating_sub(1)).collect();
    // A derived `Default` points at the field itself.
    let before = if before.trim().is_empty() { line } else { &before };
    let statement = before.rsplit([';', '{', '|']).next()?.replace("::", " ");
    let words: Vec<_> = statement.split_inclusive([':', '=', ' ', '(', ',']).collect();
    let is_name = |word: &&str| {
        word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && word.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let field = words.iter().rev().filter_map(|word| word.strip_suffix(':')).find(is_name);
    let keywords = ["let ", "static ", "ref ", "mut "];
    let variable = words
        .iter()
        .skip_while(|word| !keywords.contains(word))
        .find(|word| !keywords.contains(word));
    field.or(variable.map(|word| word.trim_end()).filter(is_name)).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::name_in;

    #[test]
    fn a_name_is_that_of_the_variable_or_field() {
        let name = |line: &str| name_in(line, line.rfind("Atomic").unwrap() + 1);
        assert_eq!(name("let ready = Arc::new(AtomicBool::new(false));").unwrap(), "ready");
        assert_eq!(name("let mut x: Arc<AtomicU8> = Arc::new(AtomicU8::new(0));").unwrap(), "x");
        assert_eq!(name("Self { head: 0.into(), tail: AtomicUsize::new(0) }").unwrap(), "tail");
        assert_eq!(name("pub static NEXT: AtomicU8 = AtomicU8::new(0);").unwrap(), "NEXT");
        assert_eq!(name("let (a, b) = (AtomicU8::new(0), AtomicU8::new(0));"), None);
        assert_eq!(name("fn new(x: u8) -> Self { Self(AtomicU8::new(x)) }"), None);
        assert_eq!(name_in("    count: AtomicUsize,", 5).unwrap(), "count");
    }
}
