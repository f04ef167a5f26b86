//! What an accelerator plugin implements. `lanewise-server` hosts it, and offers the same modules under its own name.
//!
//! Start at [`plugin`], which shows every extension point. A plugin's device is a [`process::Process`].

pub mod plugin;
pub mod process;

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;

/// A socket's path has 107 bytes. The folder's name takes 16 of them, and this leaves 21 for the socket's own.
const LONGEST_TMPDIR: usize = 70;

/// A temporary folder that only this user can enter, and so a safe place for a Unix socket.
///
/// It is in `/tmp` if `TMPDIR` is too long for a socket's address, or has characters that a URL or a stub's options would misread.
pub fn private_folder() -> io::Result<TempDir> {
    let fits = |path: &PathBuf| {
        let text = path.to_str().filter(|it| it.len() <= LONGEST_TMPDIR);
        text.is_some_and(|it| {
            it.chars().all(|it| it.is_ascii_alphanumeric() || "/._-".contains(it))
        })
    };
    let parent = std::path::absolute(tempfile::env::temp_dir()).ok().filter(fits);
    let owner_only = Permissions::from_mode(0o700);
    tempfile::Builder::new()
        .prefix("lanewise-")
        .permissions(owner_only)
        .tempdir_in(parent.unwrap_or("/tmp".into()))
}
