//! Keeping a panic in a plugin from ending the session.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::process::{Error, Result};

/// Runs a plugin's code, and turns a panic into an error.
pub(crate) fn contain<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        Error::other(format!("the plugin panicked: {}", message.unwrap_or("no message")))
    })
}
