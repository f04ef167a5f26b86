"""Gives the simulated GPU a copy of each breakpoint's condition, so that it passes most lanes without a stop.

LLDB still evaluates the condition in each lane that is reported, and so decides whatever the device cannot.
"""

from collections import defaultdict
from contextlib import suppress

import lldb

from .commands import CommandError, monitor, say

# How the device describes the stop that `break load` asks for.
MODULES_CHANGED = "the modules have changed"

# The processes that have been given conditions.
_holders: set[int] = set()
# The condition that each process's breakpoints had at the last resume.
_previous: dict[tuple[int, int], str] = {}


def share(device: lldb.SBTarget) -> None:
    """Call it before the device continues. It may then stop for a module: see `is_wanted_by`."""
    withdraw(device)
    by_address: defaultdict[int, list[str | None]] = defaultdict(list)
    has_any = False
    for breakpoint in device.breakpoint_iter():
        if breakpoint.IsEnabled() and breakpoint.GetCondition():
            has_any = True
            _warn_of_change(device, breakpoint)
        for location in breakpoint:
            if location.IsEnabled() and location.IsResolved():
                by_address[location.GetLoadAddress()].append(location.GetCondition())
                has_any |= bool(location.GetCondition())
    if not has_any:
        return
    _holders.add(device.GetProcess().GetUniqueID())
    monitor(device, "break load")
    for address, conditions in by_address.items():
        if all(condition and condition.isprintable() for condition in conditions):
            with suppress(CommandError):
                monitor(device, f"condition {address:#x} " + " || ".join(f"({it})" for it in conditions))


def withdraw(device: lldb.SBTarget) -> None:
    """Call it before a step, whose own breakpoints may lie at the same addresses."""
    if (process := device.GetProcess().GetUniqueID()) in _holders:
        _holders.remove(process)
        monitor(device, "condition clear")
        monitor(device, "break load off")


def is_wanted_by(device: lldb.SBTarget) -> bool:
    """Whether a device has stopped only to be given the conditions in its new module."""
    process = device.GetProcess()
    holds = process.GetUniqueID() in _holders and process.GetState() == lldb.eStateStopped
    return holds and any(thread.GetStopDescription(200) == MODULES_CHANGED for thread in process)


def _warn_of_change(device: lldb.SBTarget, breakpoint: lldb.SBBreakpoint) -> None:
    key, condition = (device.GetProcess().GetUniqueID(), breakpoint.GetID()), breakpoint.GetCondition()
    has_changed = _previous.get(key, condition) != condition and breakpoint.GetHitCount()
    if has_changed and "lldb version 22." in device.GetDebugger().GetVersionString():
        advice = f"delete breakpoint {breakpoint.GetID()}, and set it again"
        say(device.GetDebugger(), f"warning: LLDB 22 goes on testing a breakpoint's first condition: {advice}\n")
    _previous[key] = condition
