//! What a step costs in the kernel, with no server around it.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;

use nix::sys::ptrace;
use nix::sys::signal::SIGTRAP;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::Pid;

use crate::support::{FIXED_HOST, Spawned};
use crate::{Contender, STEPS, seconds};

/// Starts a program, and returns what steps it and reads its registers.
fn stepper() -> impl FnMut() {
    let program = Spawned(Command::new(&*FIXED_HOST).arg("loop").spawn().unwrap());
    let id = Pid::from_raw(program.0.id().cast_signed());
    ptrace::seize(id, ptrace::Options::PTRACE_O_EXITKILL).unwrap();
    ptrace::interrupt(id).unwrap();
    waitpid(id, None).unwrap();
    move || {
        let _alive = &program;
        ptrace::step(id, None).unwrap();
        assert_eq!(waitpid(id, None), Ok(WaitStatus::Stopped(id, SIGTRAP)));
        ptrace::getregs(id).unwrap();
    }
}

pub(crate) fn steps() -> Contender {
    let mut step = stepper();
    Box::new(move || seconds(|| (0..STEPS).for_each(|_| step())))
}

pub(crate) fn relayed_steps() -> Contender {
    relayed(stepper)
}

pub(crate) fn round_trips() -> Contender {
    relayed(|| || ())
}

/// Another thread steps for each byte that it is sent, and sends the byte back.
fn relayed<Step: FnMut()>(stepper: impl FnOnce() -> Step + Send + 'static) -> Contender {
    let (mut ours, mut theirs) = UnixStream::pair().unwrap();
    std::thread::spawn(move || {
        let mut step = stepper();
        while theirs.read_exact(&mut [0]).is_ok() {
            step();
            theirs.write_all(&[0]).unwrap();
        }
    });
    let mut ask = move |_| ours.write_all(&[0]).and_then(|()| ours.read_exact(&mut [0])).unwrap();
    Box::new(move || seconds(|| (0..STEPS).for_each(&mut ask)))
}
