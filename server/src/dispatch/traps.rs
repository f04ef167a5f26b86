//! Breakpoints and watchpoints.

use lanewise_protocol::Reply;
use lanewise_protocol::request::{TrapChange, TrapKind, Traps};
use serde_json::json;

use super::{Outcome, Refusal, Target};
use crate::process::{Access, Breakpoints, Watchpoint, Watchpoints};

pub(super) fn answer(request: Traps, target: &mut dyn Target) -> Outcome<Reply> {
    match request {
        Traps::One(change) => change_trap(target, change).map(|()| Reply::ok()),
        Traps::Many(changes) => {
            let mut results = Vec::new();
            for change in changes {
                let reply = match change.map_err(Into::into).and_then(|it| change_trap(target, it))
                {
                    Ok(()) => Reply::ok(),
                    // An entry has no empty reply, so even a missing ability is an error.
                    Err(refusal) => Refusal::because(refusal).reply(false),
                };
                results.push(reply.payload().escape_ascii().to_string());
            }
            Ok(Reply::json(&json!({"results": results})))
        }
    }
}

fn change_trap(target: &mut dyn Target, change: TrapChange) -> Outcome<()> {
    let process = target.process()?;
    match change.kind {
        TrapKind::Software => change_breakpoint(process.breakpoints(), change),
        TrapKind::Hardware => change_breakpoint(process.hardware_breakpoints(), change),
        TrapKind::Write => change_watchpoint(process.watchpoints(), Access::Write, change),
        TrapKind::Read => change_watchpoint(process.watchpoints(), Access::Read, change),
        TrapKind::Access => change_watchpoint(process.watchpoints(), Access::Any, change),
    }
}

fn change_breakpoint(ability: Option<&mut dyn Breakpoints>, change: TrapChange) -> Outcome<()> {
    let breakpoints = ability.ok_or(Refusal::Unsupported)?;
    if change.insert {
        Ok(breakpoints.insert_breakpoint_of_kind(change.address, change.size)?)
    } else {
        Ok(breakpoints.remove_breakpoint(change.address)?)
    }
}

fn change_watchpoint(
    ability: Option<&mut dyn Watchpoints>,
    access: Access,
    TrapChange { insert, address, size, .. }: TrapChange,
) -> Outcome<()> {
    let watchpoints = ability.ok_or(Refusal::Unsupported)?;
    if size == 0 || address.checked_add(size).is_none() {
        return Err(Refusal::because(format!("cannot watch {size} bytes at {address:#x}")));
    }
    let watchpoint = Watchpoint { address, size, access };
    if insert {
        Ok(watchpoints.insert_watchpoint(watchpoint)?)
    } else {
        Ok(watchpoints.remove_watchpoint(watchpoint)?)
    }
}
