//! The rules' names, and the tally of what they found.

use std::collections::BTreeSet;

use super::Breach;

/// A check's result: why the packet is wrong, if it is.
pub(super) type Check<T = ()> = Result<T, String>;

/// Fails the enclosing check, with a formatted reason, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($reason)+));
        }
    };
}
pub(super) use require;

macro_rules! rules {
    ($($name:ident = $clause:literal,)+) => {
        /// A clause that is always watched. The contract holds its text and level.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $clause] $name,)+
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// The clause's id in the contract.
            pub fn clause(self) -> &'static str {
                match self {
                    $(Self::$name => $clause,)+
                }
            }
        }
    };
}

rules! {
    Checksum = "always.checksum",
    Ack = "always.ack",
    Nack = "always.nack",
    NoAck = "always.no-ack",
    Retransmit = "always.retransmit",
    QuietLine = "always.quiet-line",
    RunLength = "always.run-length",
    Escaping = "always.escaping",
    Answered = "always.answered",
    Unasked = "always.unasked",
    ReplyForm = "always.reply-form",
    ErrorForm = "always.error-form",
    Implemented = "always.implemented",
    MemoryReply = "always.memory-reply",
    ThreadList = "always.thread-list",
    Xml = "always.xml",
    StopReply = "always.stop-reply",
    StopThread = "always.stop-thread",
    SteppedThread = "always.stepped-thread",
    ActionsShape = "always.actions-shape",
    HitShape = "always.hit-shape",
    HitAnswered = "always.hit-answered",
    FreshActionId = "always.fresh-action-id",
    Connectable = "always.connectable",
    LoaderShape = "always.loader-shape",
    LibraryChanges = "always.library-changes",
    SpacesShape = "always.spaces-shape",
}

/// Collects the breaches of the current event.
#[derive(Debug, Default)]
pub(super) struct Findings {
    event: usize,
    breaches: Vec<Breach>,
    exercised: BTreeSet<Rule>,
}

impl Findings {
    /// Notes that a rule was put to the test, and passes on what a good packet yielded.
    pub(super) fn check<T>(&mut self, rule: Rule, result: Check<T>) -> Option<T> {
        self.exercised.insert(rule);
        let breach = |message| Breach { clause: rule.clause(), event: self.event, message };
        result.map_err(|message| self.breaches.push(breach(message))).ok()
    }

    pub(super) fn require(&mut self, rule: Rule, holds: bool, reason: impl FnOnce() -> String) {
        self.check(rule, holds.then_some(()).ok_or_else(reason));
    }

    pub(super) fn is_clean(&self) -> bool {
        self.breaches.is_empty()
    }

    pub(super) fn next_event(&mut self) -> Vec<Breach> {
        self.event += 1;
        std::mem::take(&mut self.breaches)
    }

    pub(super) fn exercised(&self) -> impl Iterator<Item = Rule> {
        self.exercised.iter().copied()
    }
}
