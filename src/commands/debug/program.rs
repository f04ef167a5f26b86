//! From the name that the user gave to the executable that LLDB can start.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// As much of a script's first line as Linux reads.
const FIRST_LINE_BYTES: u64 = 256;

/// A name that is no file here may be a command on `PATH`.
pub(super) fn find(name: &Path) -> PathBuf {
    let is_command = name.components().count() == 1 && !name.is_file();
    is_command.then(|| which::which(name).ok()).flatten().unwrap_or(name.into())
}

/// If `program` is a script, its interpreter, and the arguments that Linux would put before the user's.
///
/// LLDB opens only executables, and `python3` itself is a script where a version manager provides it.
pub(super) fn interpreter(program: &Path) -> Option<(PathBuf, Vec<OsString>)> {
    let mut start = Vec::new();
    File::open(program).ok()?.take(FIRST_LINE_BYTES).read_to_end(&mut start).ok()?;
    let line = start.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?.trim_ascii();
    let (path, option) =
        line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
    let option = Some(OsStr::from_bytes(option.trim_ascii())).filter(|it| !it.is_empty());
    let script = std::path::absolute(program).ok()?.into();
    Some((
        OsStr::from_bytes(path).into(),
        option.map(Into::into).into_iter().chain([script]).collect(),
    ))
}
