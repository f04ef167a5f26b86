//! The system calls that `nix` lacks, or offers only for the signals that have names.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr::null_mut;

use libc::{c_uint, c_void};
use nix::Result;
use nix::errno::Errno;
use nix::sys::personality::{self, Persona};
use nix::unistd::{self, Pid};

/// The register set that holds the x87, SSE and AVX state.
const NT_X86_XSTATE: usize = 0x202;
/// More than the state of any processor so far.
const XSTATE_BYTES: usize = 16 << 10;

/// The kernel's record of a signal.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Siginfo(pub(super) [u8; 128]);

impl Siginfo {
    fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[offset + index])
    }

    pub(super) fn signal(&self) -> i32 {
        i32::from_ne_bytes(self.field(0))
    }

    pub(super) fn code(&self) -> i32 {
        i32::from_ne_bytes(self.field(8))
    }

    pub(super) fn fault_address(&self) -> u64 {
        u64::from_ne_bytes(self.field(16))
    }

    pub(super) fn sender_pid(&self) -> u32 {
        u32::from_ne_bytes(self.field(16))
    }

    pub(super) fn sender_uid(&self) -> u32 {
        u32::from_ne_bytes(self.field(20))
    }
}

/// # Safety
/// `address` and `data` must be what `request` expects: plain numbers, or pointers to enough memory.
unsafe fn ptrace(request: c_uint, thread: Pid, address: usize, data: *mut c_void) -> Result<i64> {
    // SAFETY: passed on to the caller.
    Errno::result(unsafe { libc::ptrace(request as _, thread.as_raw(), address, data) })
}

/// How a thread leaves a stop.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Restart {
    Continue = libc::PTRACE_CONT as _,
    Step = libc::PTRACE_SINGLESTEP as _,
    Detach = libc::PTRACE_DETACH as _,
}

pub(super) fn restart(thread: Pid, how: Restart, signal: Option<u8>) -> Result<()> {
    let signal = null_mut::<c_void>().with_addr(signal.unwrap_or(0).into());
    // SAFETY: these requests take a signal's number, and touch no memory.
    unsafe { ptrace(how as c_uint, thread, 0, signal) }.map(drop)
}

pub(super) fn siginfo(thread: Pid) -> Result<Siginfo> {
    let mut info = Siginfo([0; _]);
    // SAFETY: the kernel writes one record.
    unsafe { ptrace(libc::PTRACE_GETSIGINFO as _, thread, 0, (&raw mut info).cast()) }?;
    Ok(info)
}

pub(super) fn set_siginfo(thread: Pid, mut info: Siginfo) -> Result<()> {
    // SAFETY: the kernel reads one record.
    unsafe { ptrace(libc::PTRACE_SETSIGINFO as _, thread, 0, (&raw mut info).cast()) }.map(drop)
}

/// Whether the thread has executed a trap that it has not yet stopped for.
pub(super) fn has_queued_trap(thread: Pid) -> bool {
    let mut queue = [Siginfo([0; _]); 8];
    let range = libc::ptrace_peeksiginfo_args { off: 0, flags: 0, nr: queue.len() as i32 };
    let (range, records) = ((&raw const range).expose_provenance(), queue.as_mut_ptr().cast());
    // SAFETY: the kernel reads `range`, and writes no more records than it allows.
    let count = unsafe { ptrace(libc::PTRACE_PEEKSIGINFO as _, thread, range, records) };
    let queued = &queue[..count.unwrap_or(0) as usize];
    queued.iter().any(|info| info.signal() == libc::SIGTRAP && info.code() > 0)
}

/// Sets the thread's blocked signals, and returns what they were.
pub(super) fn swap_signal_mask(thread: Pid, mut mask: u64) -> Result<u64> {
    let (mut old, size) = (0u64, size_of::<u64>());
    // SAFETY: each request touches `size` bytes.
    unsafe {
        ptrace(libc::PTRACE_GETSIGMASK as _, thread, size, (&raw mut old).cast())?;
        ptrace(libc::PTRACE_SETSIGMASK as _, thread, size, (&raw mut mask).cast())?;
    }
    Ok(old)
}

pub(super) fn xstate(thread: Pid) -> Result<Vec<u8>> {
    let mut state = vec![0; XSTATE_BYTES];
    let length = transfer_xstate(libc::PTRACE_GETREGSET as _, thread, &mut state)?;
    state.truncate(length);
    Ok(state)
}

pub(super) fn set_xstate(thread: Pid, state: &mut [u8]) -> Result<()> {
    transfer_xstate(libc::PTRACE_SETREGSET as _, thread, state).map(drop)
}

fn transfer_xstate(request: c_uint, thread: Pid, state: &mut [u8]) -> Result<usize> {
    let mut buffer = libc::iovec { iov_base: state.as_mut_ptr().cast(), iov_len: state.len() };
    // SAFETY: the kernel stays within the buffer, and shortens it to what it used.
    unsafe { ptrace(request, thread, NT_X86_XSTATE, (&raw mut buffer).cast()) }?;
    Ok(buffer.iov_len)
}

/// The next change of a traced thread, as its id and its status.
pub(super) fn wait(block: bool) -> Result<Option<(Pid, i32)>> {
    // Traced threads count as clones whatever they are, while a plugin's children do not, and are left to it.
    let flags = libc::__WCLONE | libc::__WNOTHREAD | if block { 0 } else { libc::WNOHANG };
    let mut status = 0;
    loop {
        // SAFETY: the kernel writes one integer.
        match Errno::result(unsafe { libc::waitpid(-1, &mut status, flags) }) {
            Ok(0) => return Ok(None),
            Ok(thread) => return Ok(Some((Pid::from_raw(thread), status))),
            Err(Errno::EINTR) => {}
            Err(errno) => return Err(errno),
        }
    }
}

pub(super) fn signal_thread(process: Pid, thread: Pid, signal: u8) -> Result<()> {
    let (process, thread, signal) = (process.as_raw(), thread.as_raw(), i32::from(signal));
    // SAFETY: it takes three numbers.
    Errno::result(unsafe { libc::syscall(libc::SYS_tgkill, process, thread, signal) }).map(drop)
}

pub(super) fn pidfd(process: Pid) -> Result<OwnedFd> {
    // SAFETY: it takes two numbers, and returns a descriptor that nothing else owns.
    unsafe {
        let descriptor = Errno::result(libc::syscall(libc::SYS_pidfd_open, process.as_raw(), 0))?;
        Ok(OwnedFd::from_raw_fd(descriptor as i32))
    }
}

/// Makes the child send its pid on `gate` just before it execs, and wait there for a byte.
pub(super) fn hold_before_exec(command: &mut Command, gate: OwnedFd, disable_aslr: bool) {
    let hold = move || -> io::Result<()> {
        if disable_aslr {
            // A container may forbid this, which is no reason not to debug.
            let _ = personality::get().map(|it| personality::set(it | Persona::ADDR_NO_RANDOMIZE));
        }
        // The program gets descriptors 0 to 2, and none that the server inherited.
        // SAFETY: it takes three numbers, and only sets a flag on each descriptor.
        unsafe { libc::syscall(libc::SYS_close_range, 3, c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) };
        unistd::write(&gate, &unistd::getpid().as_raw().to_ne_bytes())?;
        // The child holds both ends of the gate, so it would not notice the server's death otherwise.
        nix::sys::prctl::set_pdeathsig(nix::sys::signal::SIGKILL)?;
        let mut verdict = [0];
        unistd::read(&gate, &mut verdict)?;
        nix::sys::prctl::set_pdeathsig(None)?;
        if verdict == [1] { Ok(()) } else { Err(Errno::EPERM.into()) }
    };
    // SAFETY: the closure only makes system calls, which is all that is safe after a fork.
    unsafe { command.pre_exec(hold) };
}

/// A thread's general registers, as the bytes of a `user_regs_struct`.
pub(super) type GeneralBytes = [u8; size_of::<libc::user_regs_struct>()];

pub(super) fn general_bytes(registers: &mut libc::user_regs_struct) -> &mut GeneralBytes {
    // SAFETY: the struct is all integers with no padding, so any bytes are a valid value.
    unsafe { &mut *(&raw mut *registers).cast() }
}
