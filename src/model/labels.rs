//! For layers on top, which have names and values of their own for the story.

use std::panic::Location;

use super::graph::Word;
use super::runtime::{Kind, Object, Remark, Span, Values, context, remark};

/// Stands for plain memory that is kept elsewhere.
pub(crate) struct Plain(Object);

/// `word` is `None` outside a model.
pub(crate) fn name(word: Option<Word>, name: &str) {
    word.inspect(|word| context::with(|it| it.objects[word.id].name = Some(name.to_owned())));
}

pub(crate) fn show_as_bool(word: Option<Word>) {
    let kind =
        &const { Kind { noun: "atomic", values: Values::Shown(|it| (it != 0).to_string()) } };
    word.inspect(|word| context::with(|it| it.objects[word.id].kind = kind));
}

/// Is appended to this thread's latest step.
pub(crate) fn detail(text: impl FnOnce() -> String) {
    remark(|| Remark::Detail(text()));
}

impl Plain {
    #[track_caller]
    pub(crate) fn new(label: &str) -> Self {
        let plain = Self(Object::new());
        name(plain.word(), label);
        plain
    }

    #[track_caller]
    pub(crate) fn access(&self, writes: bool) {
        if let Some(word) = self.word() {
            word.access(writes, Span::Begins, Location::caller());
            word.access(writes, Span::Ends, Location::caller());
        }
    }

    fn word(&self) -> Option<Word> {
        self.0.word(&const { Kind::new("cell") })
    }
}
