//! Votes that get stuck with the wrong requester.

use std::collections::VecDeque;

use super::Flaw;
use crate::actor::{Outbox, ProcessId};
use crate::drivers::machine::Input;
use crate::lock::algorithms::arbiter::Message;
use crate::lock::algorithms::permission::{self, Permission};
use crate::lock::algorithms::{Maekawa, Majority};
use crate::lock::operations::dispatch;

/// The naive three phases, where a grant locks the granter's one vote until the RELEASE.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct OneVote {
    voted_for: Option<ProcessId>,
    owed: VecDeque<ProcessId>,
}

impl Flaw for OneVote {
    const NAME: &'static str = "permission-one-vote";
    type Correct = Permission;

    fn step(
        &mut self,
        correct: &mut Permission,
        input: Input<permission::Message>,
        out: &mut Outbox<permission::Message>,
    ) {
        if let Input::Message(from, permission::Message::Release) = input {
            self.voted_for.take_if(|holder| *holder == from);
        }
        dispatch(correct, input, out);
        let grants = out.sends.extract_if(.., |(_, sent)| *sent == permission::Message::Grant);
        self.owed.extend(grants.map(|(to, _)| to));
        if self.voted_for.is_none()
            && let Some(next) = self.owed.pop_front()
        {
            self.voted_for = Some(next);
            out.send(next, permission::Message::Grant);
        }
    }

    fn holder(&self, _correct: &Permission, me: ProcessId) -> Option<ProcessId> {
        self.voted_for.or(Some(me))
    }
}

/// Majority voting, where a voter whose vote is out ignores further requests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NoQueue;

impl Flaw for NoQueue {
    const NAME: &'static str = "majority-no-queue";
    type Correct = Majority;

    fn step(&mut self, correct: &mut Majority, input: Input<Message>, out: &mut Outbox<Message>) {
        let is_request = matches!(input, Input::Message(_, Message::Request(_)));
        if !(is_request && correct.arbiter.holder().is_some()) {
            dispatch(correct, input, out);
        }
    }
}

/// Maekawa, where a vote is never taken back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NoInquire;

impl Flaw for NoInquire {
    const NAME: &'static str = "maekawa-no-inquire";
    type Correct = Maekawa;

    fn step(&mut self, correct: &mut Maekawa, input: Input<Message>, out: &mut Outbox<Message>) {
        step_without(correct, input, out, |sent| {
            matches!(sent, Message::Inquire(_) | Message::Failed(_))
        });
    }
}

/// Maekawa, where a request that is pushed from the head of a queue is not told FAILED.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NoDisplacedFailed;

impl Flaw for NoDisplacedFailed {
    const NAME: &'static str = "maekawa-no-displaced-failed";
    type Correct = Maekawa;

    fn step(&mut self, correct: &mut Maekawa, input: Input<Message>, out: &mut Outbox<Message>) {
        let Input::Message(_, Message::Request(newcomer)) = input else {
            return dispatch(correct, input, out);
        };
        step_without(
            correct,
            input,
            out,
            |sent| matches!(sent, Message::Failed(about) if *about != newcomer),
        );
    }
}

/// Steps Maekawa's algorithm, but leaves some of its messages unsent.
fn step_without(
    correct: &mut Maekawa,
    input: Input<Message>,
    out: &mut Outbox<Message>,
    is_left_out: impl Fn(&Message) -> bool,
) {
    let mut all = out.nested();
    dispatch(correct, input, &mut all);
    all.sends.retain(|(_, sent)| !is_left_out(sent));
    all.to_self.retain(|sent| !is_left_out(sent));
    out.absorb(all, |to, sent| (to, sent));
}
