//! The command that writes a core file.

use std::env;
use std::path::PathBuf;

use lanewise_plugin::process::{Result, StopReason};

use super::call::Call;
use crate::core_file;
use crate::view::View;

/// The file opens at the lane that has faulted, or else at the selected one.
pub(super) fn save_core(view: &mut View, call: &Call) -> Result<String> {
    let named = Some(call.arguments.join(" ").into()).filter(|_| !call.arguments.is_empty());
    let path = named.or(env::var_os("LANEWISE_CORE")).filter(|path| !path.is_empty());
    let path = PathBuf::from(path.unwrap_or("lanewise.core".into()));
    let (lane, reason) = match &view.stop.reason {
        fault @ StopReason::Exception { signal, .. }
            if i32::from(*signal) != nix::libc::SIGTRAP =>
        {
            (view.stop.focus, fault)
        }
        _ => (call.selected, &StopReason::Interrupted),
    };
    Ok(core_file::save(&view.device, lane, reason, &path)? + "\n")
}
