//! One module for each family of subcommands.

pub(crate) mod certify;
pub(crate) mod debug;
pub(crate) mod device;
pub(crate) mod gdbserver;
pub(crate) mod transcripts;

/// How a command that could run ended. One that could not returns an error, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Exit status 0.
    Success,
    /// Exit status 1: the thing under test is at fault.
    AtFault,
    /// The exit status of a program that ran in the foreground.
    Status(u8),
}
