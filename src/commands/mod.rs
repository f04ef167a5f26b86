//! One module for each family of subcommands.

pub(crate) mod certify;
pub(crate) mod cleanup;
pub(crate) mod dap;
pub(crate) mod debug;
pub(crate) mod device;
pub(crate) mod gdbserver;
mod inputs;
pub(crate) mod output;
pub(crate) mod transcripts;

use std::time::Duration;

pub(crate) use output::{say, warn};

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

/// `1 packet`, `2 packets`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Parses the value of a `--timeout`.
fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected from 0.001 to 86400 seconds")
}
