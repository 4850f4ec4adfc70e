//! For a layer on top that keeps its state in ordinary memory, and tells its own story.

use std::sync::atomic::Ordering::Acquire;

use super::lock::{Hold, exclusive};
use super::token;
use crate::model::graph::{Otherwise, Request, Site, ThreadId, Word, Words};
use crate::model::runtime::{Kind, Object, Remark, context, remark};

/// Orders all uses of that state. What a thread reads from it inside, or straight after it has
/// left, is decided by the graph.
pub(crate) struct Monitor {
    object: Object,
    site: Site,
}

/// Leaves the monitor when it is dropped.
pub(crate) struct Inside(Hold);

/// The number of this thread of a model.
pub(crate) fn current_thread() -> ThreadId {
    context::with(|context| context.current)
}

impl Monitor {
    /// A story names it after the caller's variable.
    #[track_caller]
    pub(crate) fn new() -> Self {
        Self { object: Object::new(), site: std::panic::Location::caller() }
    }

    pub(crate) fn enter(&self, site: Option<Site>) -> Inside {
        let enter = exclusive(self.word(), Acquire, Otherwise::Blocks);
        let hold = Hold::take(enter, 1, site.unwrap_or(self.site)).expect("it has waited");
        Inside(hold.untold())
    }

    /// Sleeps outside the monitor until another thread [wakes](Self::wake) this one.
    pub(crate) fn sleep(&self, site: Option<Site>) {
        let words = &const { Words { done: "", failed: "", waiting: "waits for {}" } };
        let token = self.word().part(current_thread() as u64);
        Request { site, ..token::take(token, true) }.told(words).run();
    }

    pub(crate) fn wake(&self, thread: ThreadId) {
        token::give(self.word().part(thread as u64)).run();
    }

    /// Adds a step to the story. If it `has_name`, its first `{}` stands for the monitor's name.
    pub(crate) fn tell(&self, action: String, has_name: bool, site: Option<Site>) {
        remark(|| Remark::Step { action, word: has_name.then(|| self.word()), site });
    }

    fn word(&self) -> Word {
        let word = self.object.word(&const { Kind::new("cluster") });
        word.expect("a cluster that was made in a model is used only there")
    }
}

impl Inside {
    /// Says that the state has changed, which may end another thread's wait in a loop.
    pub(crate) fn note_change(&mut self) {
        self.0.has_written = true;
    }
}
