"""Steps one lane of the simulated GPU."""

import lldb

from . import commands
from .together import stopped_threads

RETURN_INSTRUCTION = 0x00008067


def step_lane(device: lldb.SBTarget, words: list[str]) -> None:
    """Runs one of LLDB's stepping commands, so that no other lane's breakpoint can overtake it."""
    process = device.GetProcess()
    lane = process.GetSelectedThread()
    if words[1] == "step-out" and lane.GetSelectedFrame().GetFrameID() + 1 == lane.GetNumFrames():
        raise commands.CommandError("a kernel has no caller to return to: use `continue`")
    if any(thread != lane for thread in stopped_threads(device)):
        # LLDB never updates the stop reason of a thread that it did not resume, though here the whole warp moves.
        commands.refresh(device, "stopped")
    has_mode = any(word.startswith(("-m", "--run-mode")) for word in words)
    commands.run(device, words[:2] + ([] if has_mode else ["--run-mode", "this-thread"]) + words[2:])
    # Clang 14 describes no epilogue, so LLDB thinks that a function has returned one instruction early.
    if "inst" not in words[1] and lane.GetStopReason() == lldb.eStopReasonPlanComplete and _is_at_return(lane):
        lane.StepInstruction(False)


def _is_at_return(lane: lldb.SBThread) -> bool:
    instruction = lane.GetProcess().ReadUnsignedFromMemory(lane.GetFrameAtIndex(0).GetPC(), 4, lldb.SBError())
    return bool(instruction == RETURN_INSTRUCTION)
