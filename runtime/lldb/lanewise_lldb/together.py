"""Runs the host and its devices until one of them stops, then stops the rest.

Each target is resumed by a blocking call on a thread of its own. LLDB prints nothing for such a
call, and this thread stays free to notice Ctrl-C and to pass typed lines to the program.
"""

import ctypes
import os
import select
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial

import lldb

from . import conditions
from .plugins import HookStop
from .session import Session, is_live, is_simulator

# How the server describes a host that it stopped only because a device did.
SYNC_STOP = "stopped with its device"
POLL_SECONDS = 0.02
FOLLOW_SECONDS = 0.25
SIGACTION_BYTES = 256
END_OF_INPUT = "\x04"


def stopped_threads(target: lldb.SBTarget) -> list[lldb.SBThread]:
    """The threads that have a reason to be stopped."""
    quiet = (lldb.eStopReasonNone, lldb.eStopReasonInvalid)
    return [thread for thread in target.GetProcess() if thread.GetStopReason() not in quiet]


def was_only_halted(target: lldb.SBTarget) -> bool:
    """Whether a target stopped because it was told to, and not for a reason of its own."""
    return is_live(target) and all(_was_halted(thread) for thread in stopped_threads(target))


def _was_halted(thread: lldb.SBThread) -> bool:
    by_signal = thread.GetStopReason() == lldb.eStopReasonSignal
    halts = (thread.GetProcess().GetUnixSignals().GetSignalNumberFromName(name) for name in ("SIGSTOP", "SIGINT"))
    return by_signal and thread.GetStopReasonDataAtIndex(0) in halts


def _only_followed_device(host: lldb.SBTarget) -> bool:
    reasons = [thread.GetStopDescription(200) for thread in stopped_threads(host)] if is_live(host) else []
    return bool(reasons) and all(SYNC_STOP in reason for reason in reasons)


def go_on(target: lldb.SBTarget) -> Callable[[], object]:
    """A plain resume, which goes forwards even if the last one went backwards."""
    return partial(target.GetProcess().ContinueInDirection, lldb.eRunForward)


def until_stop(session: Session, lead: lldb.SBTarget, start: Callable[[], object], alone: bool) -> list[lldb.SBTarget]:
    """Starts `lead`, with the others unless it goes alone. Returns the targets that ran, the first to stop leading."""
    with _catching_ctrl_c() as presses:
        while True:
            others = [] if alone else [target for target in session.live_targets() if target != lead]
            for device in session.devices:
                if device in [lead, *others] and is_simulator(device):
                    conditions.share(device)
            race = _Race(session, presses)
            race.enter(lead, start)
            for target in others:
                race.enter(target, go_on(target))
            ran = race.finish()
            is_internal = session.host in ran and session.handle_plugin_stop() == HookStop.INTERNAL
            for_modules = [target for target in ran if conditions.is_wanted_by(target)]
            excused = for_modules + ([session.host] if is_internal else [])
            if not excused or not all(target in excused or was_only_halted(target) for target in ran):
                return ran
            lead = session.live_targets()[0]
            start = go_on(lead)


@contextmanager
def _catching_ctrl_c() -> Iterator[list[int]]:
    """LLDB would queue it for an input handler that cannot run before this command ends."""
    presses: list[int] = []
    # Python cannot put back a handler that is written in C.
    sigaction, lldbs_handler = ctypes.CDLL(None).sigaction, ctypes.create_string_buffer(SIGACTION_BYTES)
    sigaction(signal.SIGINT, None, lldbs_handler)
    signal.signal(signal.SIGINT, lambda number, _frame: presses.append(number))
    try:
        yield presses
    finally:
        sigaction(signal.SIGINT, lldbs_handler, None)


class _Race:
    """Targets that are running. LLDB locks each of them meanwhile: only interrupts and input get through."""

    def __init__(self, session: Session, ctrl_c_presses: list[int]) -> None:
        self._session = session
        self._ctrl_c_presses = ctrl_c_presses
        self._pool = ThreadPoolExecutor(max_workers=len(session.devices) + 1)
        self._running: dict[Future[object], lldb.SBTarget] = {}
        # The host, while it has stopped for a device and the device's own stop has yet to arrive.
        self._following: list[lldb.SBTarget] = []
        self._follow_timeout = FOLLOW_SECONDS

    def enter(self, target: lldb.SBTarget, start: Callable[[], object]) -> None:
        self._running[self._pool.submit(start)] = target

    def finish(self) -> list[lldb.SBTarget]:
        try:
            first = self._wait_for_first()
        finally:
            self._halt()
        return [*first, *self._following, *self._running.values()]

    def _wait_for_first(self) -> list[lldb.SBTarget]:
        host = self._session.host
        while not self._ctrl_c_presses:
            done, _ = wait(self._running, self._follow_timeout if self._following else POLL_SECONDS, FIRST_COMPLETED)
            if not done:
                self._while_waiting(host)
                continue
            finished = done.pop()
            target = self._running.pop(finished)
            finished.result()
            if target == host and self._running and _only_followed_device(host):
                self._following.append(host)
            elif target == host or is_live(target) or not (self._running or self._following):
                return [target]
        return []

    def _while_waiting(self, host: lldb.SBTarget) -> None:
        if self._following:
            # LLDB has dealt with the device's stop itself, as it does with a false condition. More will come.
            self._follow_timeout = POLL_SECONDS
            self.enter(self._following.pop(), go_on(host))
        elif host in self._running.values() and os.isatty(0) and select.select([0], [], [], 0)[0]:
            typed = os.read(0, 4096)
            host.GetProcess().PutSTDIN(typed.decode(errors="replace") or END_OF_INPUT)

    def _halt(self) -> None:
        for future, target in self._running.items():
            # An interrupt is lost if it overtakes the resume, so it is repeated.
            while not future.done():
                target.GetProcess().SendAsyncInterrupt()
                wait([future], FOLLOW_SECONDS)
        self._pool.shutdown()
