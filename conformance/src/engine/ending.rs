//! Why a case stops before its last step.

use crate::outcome::Place;
use crate::traffic::excerpt;

pub(crate) type Outcome<T> = Result<T, Ending>;

#[derive(Debug)]
pub(crate) enum Ending {
    Broken(Box<Failure>),
    /// The case is about something optional that this server lacks.
    NotApplicable(String),
    /// The case cannot be judged with this manifest.
    Skipped(String),
}

#[derive(Debug, Default)]
pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) expected: Vec<String>,
    pub(crate) actual: Option<String>,
    pub(crate) clause: Option<String>,
    pub(crate) place: Option<Place>,
}

impl Ending {
    pub(crate) fn no_host() -> Self {
        Self::NotApplicable("a bare stub has no host".to_owned())
    }

    pub(crate) fn mismatch(
        message: impl Into<String>,
        expected: Vec<String>,
        actual: String,
    ) -> Self {
        let (message, actual) = (message.into(), Some(actual));
        Self::Broken(Box::new(Failure { message, expected, actual, ..Failure::default() }))
    }

    pub(crate) fn wrong_reply(request: impl AsRef<[u8]>, expected: &str, reply: &[u8]) -> Self {
        let message = format!("wrong reply to `{}`", excerpt(request.as_ref()));
        Self::mismatch(message, vec![expected.to_owned()], describe_reply(reply))
    }

    /// Adds to a failure, and leaves the other endings as they are.
    pub(crate) fn amend(mut self, amend: impl FnOnce(&mut Failure)) -> Self {
        if let Self::Broken(failure) = &mut self {
            amend(failure);
        }
        self
    }
}

impl From<String> for Ending {
    fn from(message: String) -> Self {
        Self::Broken(Box::new(Failure { message, ..Failure::default() }))
    }
}

impl From<&str> for Ending {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

pub(crate) fn describe_reply(reply: &[u8]) -> String {
    if reply.is_empty() { "an empty reply".to_owned() } else { excerpt(reply) }
}

pub(crate) trait Blame {
    /// Names the clause that a failure breaks, unless something nearer to it already has.
    fn blame(self, clause: &str) -> Self;
}

impl<T> Blame for Outcome<T> {
    fn blame(self, clause: &str) -> Self {
        self.map_err(|ending| {
            ending.amend(|it| _ = it.clause.get_or_insert_with(|| clause.to_owned()))
        })
    }
}

/// The clauses that the built-in verbs test on the way to a scenario's own subject.
pub(crate) mod clause {
    pub(crate) const UNASKED: &str = "ALWAYS-10";
    pub(crate) const CONNECTS: &str = "WIRE-01";
    pub(crate) const HANDSHAKE: &str = "WIRE-02";
    pub(crate) const PAGING_ENDS: &str = "WIRE-03";
    pub(crate) const FIRST_STOP: &str = "WIRE-04";
    pub(crate) const REGISTERS_DESCRIBED: &str = "PROCESS-01";
    pub(crate) const MEMORY_WRITTEN: &str = "PROCESS-02";
    pub(crate) const ANNOUNCED: &str = "PLUGIN-01";
    pub(crate) const INITIALIZE: &str = "PLUGIN-02";
    pub(crate) const HIT: &str = "PLUGIN-03";
    pub(crate) const ACTIVATES: &str = "PLUGIN-04";
    pub(crate) const DEVICE_REACHABLE: &str = "PLUGIN-05";
    pub(crate) const DEVICE_STOPPED: &str = "PLUGIN-06";
    pub(crate) const DEVICE_MEMORY_WRITTEN: &str = "DEVICE-20";
    pub(crate) const LOAD_STOP: &str = "LOADER-01";
    pub(crate) const LIBRARY_LIST: &str = "LOADER-02";
    pub(crate) const SPACES_LISTED: &str = "SPACES-01";
}
