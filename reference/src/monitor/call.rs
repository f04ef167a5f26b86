//! One use of a command.

use lanewise_plugin::process::{Error, Result};
use lanewise_simulator::LaneId;

pub(super) struct Call<'a> {
    /// The lane that the debugger has selected, unless the device is idle.
    pub(super) selected: Option<LaneId>,
    /// The words after the command's name.
    pub(super) arguments: &'a [&'a str],
    pub(super) synopsis: String,
}

impl Call<'_> {
    /// The selected lane, for a command that needs one.
    pub(super) fn lane(&self) -> Result<LaneId> {
        self.selected.ok_or(Error::other("no kernel is running"))
    }

    /// The error for arguments that do not fit the command.
    pub(super) fn usage(&self) -> Error {
        Error::other(format!("write: {}", self.synopsis))
    }
}

/// A decimal or `0x` number.
pub(super) fn number(word: &str) -> Result<u32> {
    let parsed = word
        .strip_prefix("0x")
        .map_or_else(|| word.parse(), |digits| u32::from_str_radix(digits, 16));
    parsed.map_err(|_| Error::other(format!("`{word}` is not a number from 0 to {}", u32::MAX)))
}
