"""Selects the target that stopped, and prints its stop once."""

import lldb

from . import commands
from .session import Session, is_live, is_simulator
from .together import stopped_threads, was_only_halted

CHUNK = 65536


def show(session: Session, ran: list[lldb.SBTarget]) -> None:
    """Reports the targets that ran. The first of them was the first to stop."""
    host = session.host
    while output := host.GetProcess().GetSTDOUT(CHUNK):
        commands.say(session.debugger, output)
    session.share_breakpoints()
    if not is_live(ran[0]):
        _show_one(session, ran[0])
        if not is_live(host):
            session.drop_devices()
        session.debugger.SetSelectedTarget(host)
        return
    live = [target for target in ran if is_live(target)]
    with_news = [target for target in live if not was_only_halted(target)]
    # After Ctrl-C, a kernel in flight is more telling than a host that waits for it.
    busy = [target for target in live if target != host and _has_source(target)]
    for target in reversed(with_news or busy[:1] or [host if host in live else live[0]]):
        _show_one(session, target)


def _has_source(target: lldb.SBTarget) -> bool:
    return any(frame.GetFunctionName() for frame in target.GetProcess().GetSelectedThread())


def _show_one(session: Session, target: lldb.SBTarget) -> None:
    debugger = session.debugger
    debugger.SetSelectedTarget(target)
    if target == session.host or not is_live(target):
        commands.say(debugger, commands.run(target, ["process", "status"]))
        return
    process = target.GetProcess()
    threads = stopped_threads(target) or [process.GetSelectedThread()]
    selected = process.GetSelectedThread()
    lead = selected if selected in threads else threads[0]
    heading = "Device stopped\n"
    if is_simulator(target):
        heading = "Device stopped: " + commands.monitor(
            target, " ".join(["name", *(str(it.GetThreadID()) for it in threads)])
        )
    commands.say(debugger, heading + commands.select(lead))
