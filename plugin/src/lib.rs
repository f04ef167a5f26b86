//! What an accelerator plugin implements. `lanewise-server` hosts it, and offers the same modules under its own name.
//!
//! Start at [`plugin`], which shows every extension point. A plugin's device is a [`process::Process`].

pub mod plugin;
pub mod process;

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

/// A temporary folder that only this user can enter, and so a safe place for a Unix socket.
pub fn private_folder() -> io::Result<TempDir> {
    let owner_only = Permissions::from_mode(0o700);
    tempfile::Builder::new().prefix("lanewise-").permissions(owner_only).tempdir()
}
