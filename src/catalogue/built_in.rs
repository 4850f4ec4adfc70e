//! The built-in algorithms: their names, and what each claims.

use crate::catalogue::{AnyAlgorithm, Kind};
use crate::error::{Error, Result};
use crate::lock::algorithms::flawed::{
    CurrentClock, Flawed, NewTokenOnTimeout, NewestFirst, NoDisplacedFailed, NoInquire, NoQueue,
    NoTiebreak, OneVote, SilenceIsConsent, TwoStores,
};
use crate::lock::algorithms::{
    Central, Lamport, Maekawa, Majority, NaimiTrehel, NoLock, Permission, Raymond, ReadersWriters,
    RicartAgrawala, RoucairolCarvalho, SuzukiKasami, TokenRing, quorum,
};
use crate::lock::{self, Algorithm};

/// A built-in algorithm, with what it assumes and costs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The algorithm itself.
    pub algorithm: AnyAlgorithm,
    /// Its idea in a line or, if it is flawed, its mistake.
    pub summary: &'static str,
    /// What it claims. A flawed algorithm claims nothing.
    pub claims: Option<Claims>,
}

/// What a correct algorithm assumes and costs. N is the number of processes, K the size of a
/// quorum, and T one message delay.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Claims {
    /// `coordinator`, `permission`, `quorum` or `token`.
    pub family: &'static str,
    /// Whether it is correct only on FIFO links.
    pub needs_fifo: bool,
    /// Messages per entry, as a formula.
    pub messages: &'static str,
    /// The time from one holder's exit to the next one's entry.
    pub hand_over: &'static str,
    light: Option<Formula>,
    saturated: Option<Formula>,
}

/// Mean messages per entry, for N processes.
type Formula = fn(f64) -> f64;

impl Claims {
    /// The mean messages per entry that theory gives for one random requester at a time.
    pub fn messages_under_light_load(&self, processes: usize) -> Option<f64> {
        evaluate(self.light, processes)
    }

    /// The mean messages per entry that theory gives when every process always wants the lock.
    pub fn messages_when_saturated(&self, processes: usize) -> Option<f64> {
        evaluate(self.saturated, processes)
    }
}

fn evaluate(formula: Option<Formula>, processes: usize) -> Option<f64> {
    // A process alone has nobody to write to.
    formula.map(|formula| if processes > 1 { formula(processes as f64) } else { 0.0 })
}

fn quorum_size(n: f64) -> f64 {
    quorum(0, n as usize).len() as f64
}

const fn correct<A: Algorithm>(summary: &'static str, claims: Claims) -> Listing {
    Listing { algorithm: AnyAlgorithm::of::<A>(), summary, claims: Some(claims) }
}

/// Nobody measures the speed of these, so they need no process loop of their own.
const fn flawed<A: Algorithm>(mistake: &'static str) -> Listing {
    Listing {
        algorithm: AnyAlgorithm::boxed(lock::spec_of::<A>(), Kind::Lock(lock::sharing_of::<A>())),
        summary: mistake,
        claims: None,
    }
}

const fn claims(family: &'static str, messages: &'static str, hand_over: &'static str) -> Claims {
    Claims { family, needs_fifo: false, messages, hand_over, light: None, saturated: None }
}

impl Claims {
    const fn light(self, formula: Formula) -> Self {
        Self { light: Some(formula), ..self }
    }

    const fn saturated(self, formula: Formula) -> Self {
        Self { saturated: Some(formula), ..self }
    }

    const fn always(self, formula: Formula) -> Self {
        self.light(formula).saturated(formula)
    }

    const fn only_on_fifo(self) -> Self {
        Self { needs_fifo: true, ..self }
    }
}

/// No static, which would be compiled even into the unit tests that do not use it.
const CATALOGUE: &[Listing] = &[
    correct::<Central>(
        "process 0 grants the lock from a queue",
        claims("coordinator", "3 (0 for process 0)", "2T").always(|n| 3.0 * (n - 1.0) / n),
    ),
    correct::<Lamport>(
        "everyone keeps the queue of requests",
        claims("permission", "3(N-1)", "T").always(|n| 3.0 * (n - 1.0)).only_on_fifo(),
    ),
    correct::<Permission>(
        "ask all, grant or defer, tell all on exit",
        claims("permission", "3(N-1)", "T").always(|n| 3.0 * (n - 1.0)),
    ),
    correct::<RicartAgrawala>(
        "ask all; a deferred grant is the release",
        claims("permission", "2(N-1)", "T").always(|n| 2.0 * (n - 1.0)),
    ),
    correct::<ReadersWriters>(
        "ricart-agrawala, but no reader defers another",
        claims("permission", "2(N-1)", "T").always(|n| 2.0 * (n - 1.0)),
    ),
    correct::<RoucairolCarvalho>(
        "a permission stays until it is asked back",
        claims("permission", "0 to 2(N-1)", "T").light(|n| n - 1.0).saturated(|n| 2.0 * (n - 1.0)),
    ),
    correct::<Majority>(
        "collect more than half of the votes",
        claims("quorum", "3(N-1) and yields", "2T").light(|n| 3.0 * (n - 1.0)),
    ),
    correct::<Maekawa>(
        "collect every vote of a quorum of about √N",
        claims("quorum", "3(K-1) alone, about 4(K-1) saturated", "up to 2T")
            .light(|n| 3.0 * (quorum_size(n) - 1.0))
            .saturated(|n| 4.0 * (quorum_size(n) - 1.0)),
    ),
    correct::<TokenRing>(
        "a token circles the ring",
        claims("token", "1 when saturated", "T to (N-1)T").saturated(|_| 1.0),
    ),
    correct::<SuzukiKasami>(
        "broadcast a request; the token has the queue",
        claims("token", "0 or N", "T").light(|n| n - 1.0).saturated(|n| n),
    ),
    correct::<Raymond>(
        "the token moves along a fixed tree",
        claims("token", "4(N-1)/N saturated", "a tree path").saturated(|n| 4.0 * (n - 1.0) / n),
    ),
    correct::<NaimiTrehel>(
        "requests chase the last requester",
        claims("token", "H(N-1) under light load", "T")
            .light(|n| (1..n as u32).map(|k| 1.0 / f64::from(k)).sum()),
    ),
    flawed::<NoLock>("the control: everyone just enters"),
    flawed::<Flawed<NoTiebreak>>(
        "defers only on a strictly smaller time, so equal times both enter",
    ),
    flawed::<Flawed<CurrentClock>>("compares with the running clock, not with its request's time"),
    flawed::<Flawed<SilenceIsConsent>>("takes no answer within 2 ms for a grant"),
    flawed::<Flawed<OneVote>>("a grant locks the granter's one vote until RELEASE"),
    flawed::<Flawed<NoQueue>>("a voter whose vote is out ignores further requests"),
    flawed::<Flawed<NoInquire>>("never takes a vote back"),
    flawed::<Flawed<NoDisplacedFailed>>(
        "does not tell a request that it has lost the head of a queue; it takes -n 4",
    ),
    flawed::<Flawed<NewTokenOnTimeout>>("a waiter makes a new token after 2 ms"),
    flawed::<TwoStores>("takes two stores in different orders, and starts again when refused"),
    flawed::<Flawed<NewestFirst>>(
        "the arbiter serves the newest request first; it takes --starvation",
    ),
];

/// Every built-in lock algorithm: the correct ones, and then the flawed ones.
pub fn catalogue() -> &'static [Listing] {
    CATALOGUE
}

impl AnyAlgorithm {
    /// A built-in algorithm, or two-phase commit. Letter case does not matter, and `_` is `-`.
    pub fn named(name: &str) -> Result<Self> {
        Self::named_among(&[], name)
    }

    /// The same, but one of `own` comes first.
    pub(crate) fn named_among(own: &[Self], name: &str) -> Result<Self> {
        let plain = |name: &str| name.trim().to_lowercase().replace('_', "-");
        let locks = catalogue().iter().map(|listing| listing.algorithm);
        let all = own
            .iter()
            .copied()
            .chain(locks)
            .chain([Self::TWO_PHASE_COMMIT, Self::IMPATIENT_COMMIT]);
        let wanted = plain(name);
        all.clone().find(|algorithm| plain(algorithm.name()) == wanted).ok_or_else(|| {
            let likeness = |known: &&str| (strsim::jaro_winkler(known, &wanted) * 1e6) as u32;
            let closest =
                all.map(|algorithm| algorithm.name()).max_by_key(likeness).unwrap_or_default();
            Error::UnknownAlgorithm { name: name.to_owned(), closest }
        })
    }
}
