//! Taking control of a process: launching one, or attaching to one.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::thread;

use nix::sys::ptrace::{self, Options};
use nix::unistd::{Pid, getpid};

use super::memory::ProcessMemory;
use super::sys::{self, Restart};
use super::task::Task;
use super::waiter::{Event, Waiter};
use super::{Tracee, procfs};
use crate::host::{Host, ProcessId};
use crate::process::{Error, Result};

const EVENTS: Options = Options::PTRACE_O_TRACECLONE
    .union(Options::PTRACE_O_TRACEFORK)
    .union(Options::PTRACE_O_TRACEVFORK)
    .union(Options::PTRACE_O_TRACEVFORKDONE)
    .union(Options::PTRACE_O_TRACEEXEC)
    .union(Options::PTRACE_O_TRACEEXIT);

pub(crate) fn launch(command: Command, disable_aslr: bool) -> Result<Box<dyn Host>> {
    let program = command.get_program().display().to_string();
    let waiter = Waiter::new()?;
    let cannot = |error| Error::other(format!("cannot launch {program}: {error}"));
    let id = spawn_seized(command, disable_aslr).map_err(cannot)?;
    loop {
        match waiter.wait(|thread| thread == id)?.1 {
            Event::Ptrace(libc::PTRACE_EVENT_EXEC) => break,
            Event::Gone(exit) => {
                return Err(cannot(Error::other(format!("it ended at once: {exit:?}"))));
            }
            Event::Signal(signal) => sys::restart(id, Restart::Continue, Some(signal))?,
            Event::Ptrace(_) => sys::restart(id, Restart::Continue, None)?,
        }
    }
    ptrace::setoptions(id, EVENTS | Options::PTRACE_O_EXITKILL)?;
    let mut tracee = Tracee::new(id, false, ProcessMemory::open(id)?, waiter);
    // It is still inside `execve`, and stops again as it comes out.
    ptrace::interrupt(id)?;
    sys::restart(id, Restart::Continue, None)?;
    tracee.stop_all()?;
    Ok(Box::new(tracee))
}

/// Only a seized process can be interrupted without a signal, and it must be seized before it execs.
fn spawn_seized(mut command: Command, disable_aslr: bool) -> Result<Pid> {
    let (mut gate, child_end) = UnixStream::pair()?;
    sys::hold_before_exec(&mut command, child_end.into(), disable_aslr);
    // `spawn` returns only after the exec, so it needs a thread of its own.
    let spawner = thread::Builder::new().spawn(move || command.spawn().map(drop))?;
    let mut id = [0; 4];
    let seized = gate.read_exact(&mut id).ok().map(|()| {
        let options = Options::PTRACE_O_TRACEEXEC | Options::PTRACE_O_EXITKILL;
        ptrace::seize(Pid::from_raw(i32::from_ne_bytes(id)), options)
    });
    if let Some(seized) = seized {
        gate.write_all(&[seized.is_ok().into()])?;
    }
    let spawned = spawner.join().map_err(|_| Error::other("the spawning thread panicked"))?;
    if let Some(Err(errno)) = seized {
        return Err(Error::other(format!("ptrace is not allowed here: {}", errno.desc())));
    }
    spawned?;
    Ok(Pid::from_raw(i32::from_ne_bytes(id)))
}

pub(crate) fn attach(process: ProcessId) -> Result<Box<dyn Host>> {
    let cannot =
        |why: String| Error::other(format!("cannot attach to process {}: {why}", process.0));
    let id =
        i32::try_from(process.0).map(Pid::from_raw).map_err(|_| cannot(NO_SUCH_PROCESS.into()))?;
    if let Some(leader) = procfs::status(id, "Tgid").filter(|leader| *leader != id.to_string()) {
        return Err(cannot(format!("it is a thread of process {leader}")));
    }
    let waiter = Waiter::new()?;
    let memory = ProcessMemory::open(id).map_err(|_| cannot(refusal(id)))?;
    ptrace::seize(id, EVENTS).map_err(|_| cannot(refusal(id)))?;
    let mut tracee = Tracee::new(id, true, memory, waiter);
    // A thread that is not yet seized may make more.
    let mut found_more = true;
    while std::mem::take(&mut found_more) {
        for thread in procfs::threads(id)? {
            // It is refused if it has exited, or if a seized thread made it and will report it.
            if !tracee.tasks.contains_key(&thread) && ptrace::seize(thread, EVENTS).is_ok() {
                tracee.tasks.insert(thread, Task::new(thread));
                found_more = true;
            }
        }
    }
    tracee.stop_all()?;
    Ok(Box::new(tracee))
}

const NO_SUCH_PROCESS: &str = "there is no such process";

/// Why the kernel will not let a process be traced. Its own error says too little.
fn refusal(id: Pid) -> String {
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    match (procfs::status(id, "TracerPid"), procfs::status(id, "State")) {
        (None, _) => NO_SUCH_PROCESS.into(),
        _ if id == getpid() => "it is the server itself".into(),
        (Some(tracer), _) if tracer != "0" => format!("process {tracer} is already tracing it"),
        (_, Some(state)) if state.starts_with('Z') => "its main thread has exited".into(),
        _ if matches!(scope.trim(), "" | "0") => {
            "permission denied: it is not this user's, or may not be traced".into()
        }
        _ => format!("permission denied: kernel.yama.ptrace_scope is {}", scope.trim()),
    }
}
