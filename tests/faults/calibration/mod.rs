//! Holds the harness against real debuggers: what they send, and which faults they mind.

mod coverage;
mod exchanges;
mod mutant;
mod run;
mod sessions;
mod tally;

pub(crate) use coverage::each_request_has_a_case;
pub(crate) use mutant::Mutant;
pub(crate) use run::calibrate;
pub(crate) use sessions::Client;
