//! Why a stub's thread has stopped. A plain GDB stub says only "trap", where LLDB wants to know which.

use libc::{SIGINT, SIGSTOP, SIGTRAP};

use crate::process::{Access, StopReason};
use crate::stub::reports::Report;
use crate::stub::traps::{HARDWARE, SOFTWARE, Trap, Traps};

/// What the server knows of a thread, beside the stub's report.
pub(super) struct Evidence<'a> {
    /// The report's signal, as Linux numbers it.
    pub(super) signal: u8,
    pub(super) was_stepped: bool,
    pub(super) was_interrupted: bool,
    pub(super) traps: &'a Traps,
}

/// The stub's own word comes first, and then what the signal must mean. `pc` is called only if that is in doubt.
pub(super) fn explain(
    report: &Report,
    evidence: &Evidence,
    pc: impl FnOnce() -> Option<u64>,
) -> Option<StopReason> {
    let Evidence { signal, was_stepped, was_interrupted, traps } = *evidence;
    if let Some((address, access)) = report.watch {
        return Some(StopReason::Watchpoint { address, access });
    }
    let description = report.description.clone();
    let reason = match (report.reason.as_deref(), i32::from(signal)) {
        (Some("breakpoint"), _) => StopReason::Breakpoint,
        (Some("trace"), _) => StopReason::Step,
        (Some("dyld"), _) => StopReason::Libraries,
        (Some("history boundary"), _) => StopReason::HistoryStart,
        (Some("watchpoint"), _) => {
            let address = description.and_then(|it| it.split(' ').next()?.parse().ok());
            address.map_or(StopReason::Signal(SIGTRAP as u8), |address| StopReason::Watchpoint {
                address,
                access: traps.watch_at(address).unwrap_or(Access::Any),
            })
        }
        (Some("exception"), _) => {
            StopReason::Exception { signal, description: description.unwrap_or_default() }
        }
        (None | Some("none"), 0) => return None,
        (_, SIGINT | SIGSTOP) if was_interrupted => StopReason::Interrupted,
        (None, SIGTRAP) if was_stepped => StopReason::Step,
        (_, SIGTRAP) => match pc() {
            Some(pc) if traps.has(Trap::breakpoint(SOFTWARE, pc)) => StopReason::Breakpoint,
            Some(pc) if traps.has(Trap::breakpoint(HARDWARE, pc)) => StopReason::HardwareBreakpoint,
            _ if was_interrupted => StopReason::Interrupted,
            _ => described(signal, description),
        },
        _ => described(signal, description),
    };
    Some(reason)
}

fn described(signal: u8, description: Option<String>) -> StopReason {
    description.map_or(StopReason::Signal(signal), |description| StopReason::Exception {
        signal,
        description,
    })
}
