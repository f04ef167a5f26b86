//! The sentence for a fault's signal, in the words that LLDB's users know.

use libc::{SI_KERNEL, SI_TKILL, SI_USER, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

use super::sys::Siginfo;

/// `None` for a signal that is no fault.
pub(super) fn describe(info: &Siginfo) -> Option<String> {
    let (name, causes): (_, &[&str]) = match info.signal() {
        SIGSEGV => {
            ("SIGSEGV", &["address not mapped to object", "invalid permissions for mapped object"])
        }
        SIGBUS => ("SIGBUS", &["illegal alignment", "illegal address", "hardware error"]),
        SIGILL => ("SIGILL", &["illegal opcode", "illegal operand", "illegal addressing mode"]),
        SIGFPE => (
            "SIGFPE",
            &[
                "integer divide by zero",
                "integer overflow",
                "floating point divide by zero",
                "floating point overflow",
                "floating point underflow",
                "floating point inexact result",
                "floating point invalid operation",
            ],
        ),
        _ => return None,
    };
    let (process, user) = (info.sender_pid(), info.sender_uid());
    let sent_by = |call| format!(": sent by {call} (sender pid={process}, uid={user})");
    let listed = usize::try_from(info.code() - 1).ok().and_then(|index| causes.get(index));
    let cause = match (info.code(), listed) {
        (SI_USER, _) => sent_by("kill, sigsend or raise"),
        (SI_TKILL, _) => sent_by("tkill system call"),
        (SI_KERNEL, _) => ": sent by kernel (SI_KERNEL)".into(),
        (_, Some(cause)) if info.signal() == SIGSEGV => {
            format!(": {cause} (fault address={:#x})", info.fault_address())
        }
        (_, Some(cause)) => format!(": {cause}"),
        (_, None) => String::new(),
    };
    Some(format!("signal {name}{cause}"))
}
