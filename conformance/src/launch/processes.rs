//! The processes of a server's session, as `/proc` shows them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::unistd::{Pid, getsid};

/// A thread has had its turn once it has run for this many clock ticks, or has slept this often.
const ENOUGH: Work = Work { ticks: 2, sleeps: 8 };
/// Longer than the fixtures' threads sleep, so that one that is not stopped has woken.
const PAUSE: Duration = Duration::from_millis(1);

pub(super) fn members(session: Pid) -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = entries.filter_map(|it| it.file_name().to_str()?.parse().ok().map(Pid::from_raw));
    all.filter(move |&pid| getsid(Some(pid)) == Ok(session))
}

#[derive(Clone, Copy)]
struct Work {
    ticks: u64,
    sleeps: u64,
}

/// What a thread has done so far, if it is ready to run.
fn work_if_runnable(thread: &Path) -> Option<Work> {
    let stat = fs::read_to_string(thread.join("stat")).ok()?;
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let ticks = fields.get(11..13).filter(|_| matches!(fields[0], "R" | "D"))?;
    let status = fs::read_to_string(thread.join("status")).ok()?;
    let sleeps = status.lines().find_map(|it| it.strip_prefix("voluntary_ctxt_switches:"));
    Some(Work {
        ticks: ticks.iter().filter_map(|it| it.parse::<u64>().ok()).sum(),
        sleeps: sleeps.and_then(|it| it.trim().parse().ok()).unwrap_or(0),
    })
}

/// Waits until each thread of the sessions is asleep, is stopped, or has had its turn.
pub(super) fn let_run(sessions: &[Pid], deadline: Instant) {
    let mut at_first: HashMap<PathBuf, Work> = HashMap::new();
    // One look can miss a thread that another wakes meanwhile.
    let mut quiet_looks = 0;
    while quiet_looks < 2 && Instant::now() < deadline {
        thread::sleep(PAUSE);
        quiet_looks += 1;
        let processes = sessions.iter().flat_map(|&it| members(it));
        let threads = processes.flat_map(|it| fs::read_dir(format!("/proc/{it}/task"))).flatten();
        for path in threads.flatten().map(|it| it.path()) {
            let Some(now) = work_if_runnable(&path) else { continue };
            let first = at_first.entry(path).or_insert(now);
            if now.ticks < first.ticks + ENOUGH.ticks && now.sleeps < first.sleeps + ENOUGH.sleeps {
                quiet_looks = 0;
            }
        }
    }
}
