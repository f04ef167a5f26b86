//! The rules' names, and the tally of what they found.

use std::collections::BTreeSet;

/// One breach of a clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// The clause's id in the contract.
    pub clause: &'static str,
    /// The index of the event that broke it.
    pub event: usize,
    /// What was wrong, in printable ASCII.
    pub message: String,
}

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
    Checksum = "ALWAYS-01",
    Ack = "ALWAYS-02",
    Nack = "ALWAYS-03",
    NoAck = "ALWAYS-04",
    Retransmit = "ALWAYS-05",
    QuietLine = "ALWAYS-06",
    RunLength = "ALWAYS-07",
    Escaping = "ALWAYS-08",
    Answered = "ALWAYS-09",
    Unasked = "ALWAYS-10",
    ReplyForm = "ALWAYS-11",
    ErrorForm = "ALWAYS-12",
    Implemented = "ALWAYS-13",
    MemoryReply = "ALWAYS-14",
    ThreadList = "ALWAYS-15",
    Xml = "ALWAYS-16",
    StopReply = "ALWAYS-17",
    StopThread = "ALWAYS-18",
    SteppedThread = "ALWAYS-19",
    ActionsShape = "ALWAYS-20",
    HitShape = "ALWAYS-21",
    HitAnswered = "ALWAYS-22",
    FreshActionId = "ALWAYS-23",
    Connectable = "ALWAYS-24",
    LoaderShape = "ALWAYS-25",
    LibraryChanges = "ALWAYS-26",
    SpacesShape = "ALWAYS-27",
    UnusedChecksum = "ALWAYS-28",
}

/// Collects the breaches of the current event.
#[derive(Debug, Default)]
pub(super) struct Findings {
    event: usize,
    breaches: Vec<Breach>,
    exercised: BTreeSet<Rule>,
    is_first_revision: bool,
}

impl Findings {
    pub(super) fn new(is_first_revision: bool) -> Self {
        Self { is_first_revision, ..Self::default() }
    }

    /// The rule that a checksum falls under. Without acknowledgements, a client need not look at it.
    pub(super) fn checksum_rule(&self, acknowledged: bool) -> Rule {
        if acknowledged || self.is_first_revision { Rule::Checksum } else { Rule::UnusedChecksum }
    }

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
        self.breaches.iter().all(|it| it.clause == Rule::UnusedChecksum.clause())
    }

    pub(super) fn next_event(&mut self) -> Vec<Breach> {
        self.event += 1;
        std::mem::take(&mut self.breaches)
    }

    pub(super) fn exercised(&self) -> impl Iterator<Item = Rule> {
        self.exercised.iter().copied()
    }
}
