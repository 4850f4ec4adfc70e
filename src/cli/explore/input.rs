//! What a line of input means.

use anyhow::{Result, bail};

use super::view;
use crate::Choice;

pub(super) const HELP: &str = "\
Give one choice on each line; `#` begins a comment.
  3               the step of that number
  request 1       a step in words, as the list has it; `deliver 1 0` takes the oldest from 1 to 0
  undo [K]        take the last step back, or the last K
  run [K]         let messages, exits and timers take their course, for up to K steps (100)
  find            take the shortest way from here to a failure
  show, picture   the states and the choices again; the steps so far as a diagram
  save FILE       save the steps so far as a trace
  help, quit";

const RUN_STEPS: usize = 100;
/// A run of more would take long, and show nothing new.
const MOST_RUN_STEPS: usize = 10_000;
/// How much of a wrong line is quoted.
const QUOTED_CHARS: usize = 60;

pub(super) enum Line<'a> {
    Blank,
    /// In lower case, with single spaces.
    Choice(String),
    Undo(usize),
    Run(usize),
    Find,
    Show,
    Picture,
    Save(&'a str),
    Help,
    Quit,
}

impl<'a> Line<'a> {
    pub(super) fn parse(line: &'a str) -> Self {
        // A `#` within a word or quotes may be part of a label or a file's name.
        let begins_word = |&(at, _): &(usize, &str)| {
            let is_quoted = line[..at].matches('"').count() % 2 == 1 && line[at..].contains('"');
            !is_quoted && line[..at].chars().next_back().is_none_or(char::is_whitespace)
        };
        let line = line
            [..line.match_indices('#').find(begins_word).map_or(line.len(), |(at, _)| at)]
            .trim();
        let (verb, rest) = line
            .split_once(char::is_whitespace)
            .map_or((line, ""), |(verb, rest)| (verb, rest.trim()));
        let number = |default| if rest.is_empty() { Some(default) } else { rest.parse().ok() };
        let command = match (verb.to_lowercase().as_str(), rest) {
            ("", _) => Some(Self::Blank),
            ("undo", _) => number(1).map(Self::Undo),
            ("run", _) => number(RUN_STEPS).map(|most| Self::Run(most.min(MOST_RUN_STEPS))),
            ("save", path) if !path.is_empty() => Some(Self::Save(unquoted(path))),
            ("find", "") => Some(Self::Find),
            ("show", "") => Some(Self::Show),
            ("picture", "") => Some(Self::Picture),
            ("help" | "?", "") => Some(Self::Help),
            ("quit", "") => Some(Self::Quit),
            _ => None,
        };
        command.unwrap_or_else(|| Self::Choice(plain(line)))
    }
}

/// A name needs no quotes here, but people are used to them from their shell.
fn unquoted(name: &str) -> &str {
    let within = |quote| name.strip_prefix(quote)?.strip_suffix(quote);
    within('"').or_else(|| within('\'')).unwrap_or(name)
}

/// The choice that has this number, or whose words begin so.
pub(super) fn choose(typed: &str, choices: Vec<Choice>) -> Result<Choice> {
    let fits = |&(number, choice): &(usize, &Choice)| {
        let words = plain(&choice.to_string());
        let ends_a_word = |rest: &str| !rest.starts_with(char::is_alphanumeric);
        typed.parse() == Ok(number) || words.strip_prefix(typed).is_some_and(ends_a_word)
    };
    let fitting: Vec<&Choice> =
        (1..).zip(&choices).filter(fits).map(|(_, choice)| choice).collect();
    let quoted = crate::render::printable(&typed.chars().take(QUOTED_CHARS).collect::<String>());
    match fitting[..] {
        [] => bail!(
            "`{quoted}` is not possible now, and `help` lists the commands. {}",
            view::choices(&choices)
        ),
        // Those of one link are in the order of sending.
        [first, ref others @ ..] if others.iter().all(|other| other.is_on_link_of(first)) => {
            Ok(first.clone())
        }
        _ => {
            let all: Vec<_> = fitting
                .iter()
                .map(|choice| crate::render::printable(&choice.to_string()))
                .collect();
            bail!("`{quoted}` can mean several steps; say which: {}", all.join(", "))
        }
    }
}

/// Lower case and single spaces, `1` for `P1` as pictures have it, and `exit` for `release`.
fn plain(words: &str) -> String {
    let words = words.to_lowercase();
    let plain = words.split_whitespace().enumerate().map(|(place, word)| match (place, word) {
        (0, "release") => "exit",
        _ => word.strip_prefix('p').filter(|id| id.parse::<usize>().is_ok()).unwrap_or(word),
    });
    plain.collect::<Vec<_>>().join(" ")
}
