//! Says when a debugged program's kernels are about to run where its debugger cannot see them.

use std::fs;
use std::io::{self, Write};
use std::iter;
use std::os::unix::net::UnixStream;

use nix::sys::socket::getsockopt;
use nix::sys::socket::sockopt::PeerCredentials;

/// The program at the other end of `host` has started a device of its own. Warns if our server debugs it or an ancestor.
pub(super) fn warn(host: &UnixStream) {
    let Ok(program) = getsockopt(host, PeerCredentials).map(|peer| peer.pid()) else { return };
    let mut family = iter::successors(Some(program), |&process| related(process, "PPid"));
    let Some((debugged, server)) = family.find_map(|it| Some((it, our_server(it)?))) else {
        return;
    };
    let sentence = if debugged != program {
        format!(
            "the debugger does not follow process {program}, which descends from process {debugged}, \
             so its kernels will not stop. To debug them: lanewise debug --attach {program}"
        )
    } else if is_scripted(server) {
        format!(
            "the debugger did not see process {program} start its device, so its kernels will not stop. \
             To debug them, detach, and run: lanewise debug --attach {program}"
        )
    } else {
        // A client that knows no plugins, or declines them, has been promised no kernels.
        return;
    };
    _ = writeln!(io::stderr(), "lanewise: {sentence}");
}

/// The process that a line of `/proc/PID/status` names.
fn related(process: i32, key: &str) -> Option<i32> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    let value = |line: &str| line.strip_prefix(key)?.strip_prefix(':')?.trim().parse().ok();
    String::from_utf8_lossy(&status).lines().find_map(value).filter(|&other| other != 0)
}

fn our_server(process: i32) -> Option<i32> {
    let name = |process: &str| fs::read(format!("/proc/{process}/comm")).ok();
    related(process, "TracerPid").filter(|tracer| name(&tracer.to_string()) == name("self"))
}

fn is_scripted(server: i32) -> bool {
    let environment = fs::read(format!("/proc/{server}/environ")).unwrap_or_default();
    environment.split(|&byte| byte == 0).any(|entry| entry == b"LANEWISE_SCRIPTED_PLUGINS=true")
}
