"""Looks at one frame in each lane of a warp."""

from dataclasses import dataclass

import lldb

from . import commands

# A packet must hold a whole warp's values.
MAX_LENGTH = 200


@dataclass(frozen=True)
class Mate:
    """A lane of the warp that has not exited."""

    coordinates: str
    # Such as "active" or "diverged".
    state: str
    # Its own call of the function, unless it is elsewhere.
    frame: lldb.SBFrame | None

    @property
    def is_active(self) -> bool:
        return self.state == "active"


def mates(frame: lldb.SBFrame) -> list[Mate]:
    lane = frame.GetThread()
    process = lane.GetProcess()
    found = []
    for row in commands.monitor(process.GetTarget(), "mates", lane).splitlines():
        coordinates, thread_id, state = row.split(" ", 2)
        found.append(Mate(coordinates, state, _same_call(frame, process.GetThreadByID(int(thread_id)))))
    return found


def _same_call(frame: lldb.SBFrame, lane: lldb.SBThread) -> lldb.SBFrame | None:
    """In a recursion, that is the call at the same depth."""
    calls = [it for it in lane if it.GetFunctionName() == frame.GetFunctionName()]
    depth = frame.GetThread().GetNumFrames() - frame.GetFrameID()
    return min(calls, key=lambda it: abs(lane.GetNumFrames() - it.GetFrameID() - depth), default=None)


def show(value: lldb.SBValue) -> str:
    """A value on one line."""
    text = str(value.GetValue() or value.GetSummary() or " ".join(str(value).partition(" = ")[2].split())) or "{}"
    return text if len(text) <= MAX_LENGTH else text[:MAX_LENGTH] + "..."
