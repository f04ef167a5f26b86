//! What a run needs of this machine. A lack of it is no fault of the server's.

use std::fs::{self, Permissions};
use std::io;
use std::num::NonZero;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit};
use tempfile::TempDir;

/// A socket's path has 107 bytes. Our folders take 23 of them, and a server may well need 44 for its own.
const LONGEST_TMPDIR: usize = 40;
/// The most descriptors that one case holds: a `client` case with its relay, while its server starts.
const DESCRIPTORS_PER_JOB: u64 = 24;
/// Servers and LLDB inherit our limit, and need this many for themselves.
const LEAST_DESCRIPTORS: u64 = 48;

/// A temporary folder that only this user can enter.
///
/// Its path goes into sockets' addresses, URLs and vendors' shell commands. So it is in `/tmp` unless `TMPDIR` is short and plain.
pub(crate) fn private_folder() -> io::Result<TempDir> {
    let is_plain = |it: &u8| it.is_ascii_alphanumeric() || b"/._-".contains(it);
    let is_fit = |path: &PathBuf| {
        let bytes = path.as_os_str().as_encoded_bytes();
        bytes.len() <= LONGEST_TMPDIR && bytes.iter().all(is_plain)
    };
    let parent = std::path::absolute(tempfile::env::temp_dir()).ok().filter(is_fit);
    let mut folder = tempfile::Builder::new();
    folder.prefix("lanewise-").permissions(Permissions::from_mode(0o700));
    folder.tempdir_in(parent.unwrap_or("/tmp".into()))
}

/// How many cases can run at once within `ulimit -n`, if any can.
pub(crate) fn most_jobs() -> Option<NonZero<usize>> {
    let (limit, _) = getrlimit(Resource::RLIMIT_NOFILE).ok()?;
    let open = fs::read_dir("/proc/self/fd").map_or(0, Iterator::count) as u64;
    let jobs = limit.saturating_sub(open) / DESCRIPTORS_PER_JOB;
    NonZero::new(jobs as usize).filter(|_| limit >= LEAST_DESCRIPTORS)
}

/// Whether the machine has run out of descriptors, processes, memory, ports or disk.
pub(super) fn is_shortage(error: &io::Error) -> bool {
    use io::ErrorKind::{AddrNotAvailable, OutOfMemory, QuotaExceeded, StorageFull, WouldBlock};
    matches!(
        error.kind(),
        OutOfMemory | QuotaExceeded | StorageFull | WouldBlock | AddrNotAvailable
    ) || error.raw_os_error().is_some_and(|number| {
        matches!(Errno::from_raw(number), Errno::EMFILE | Errno::ENFILE | Errno::ENOBUFS)
    })
}
