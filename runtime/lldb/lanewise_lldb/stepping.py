"""Steps one lane of the simulated GPU."""

from contextlib import suppress

import lldb

from . import commands
from .together import stopped_threads

RETURN_INSTRUCTION = 0x00008067


def step_lane(device: lldb.SBTarget, words: list[str]) -> None:
    """Runs one of LLDB's stepping commands, so that no other lane's breakpoint can overtake it."""
    process = device.GetProcess()
    lane = process.GetSelectedThread()
    if commands.is_parked(lane):
        raise commands.CommandError(
            "this thread has no code left to run: use `continue`, or `gpu focus` on a live lane"
        )
    if words[1] == "step-out" and lane.GetSelectedFrame().GetFrameID() + 1 == lane.GetNumFrames():
        raise commands.CommandError("a kernel has no caller to return to: use `continue`")
    if any(thread != lane for thread in stopped_threads(device)):
        # LLDB never updates the stop reason of a thread that it did not resume, though here the whole warp moves.
        commands.refresh(device, "stopped")
    frame = lane.GetSelectedFrame()
    result_type = lldb.SBType() if frame.IsInlined() else frame.GetFunction().GetType().GetFunctionReturnType()
    has_mode = any(word.startswith(("-m", "--run-mode")) for word in words)
    commands.run(device, words[:2] + ([] if has_mode else ["--run-mode", "this-thread"]) + words[2:])
    if lane.GetStopReason() != lldb.eStopReasonPlanComplete:
        # LLDB would take up the unfinished step at the next `continue`, and hold every other lane for it.
        with suppress(commands.CommandError):
            commands.run(device, ["thread", "plan", "discard", "1"])
        return
    if words[1] == "step-out":
        _show_result(lane, result_type)
    # Clang 14 describes no epilogue, so LLDB thinks that a function has returned one instruction early.
    elif "inst" not in words[1] and _is_at_return(lane):
        lane.StepInstruction(False)


def _show_result(lane: lldb.SBThread, kind: lldb.SBType) -> None:
    """LLDB loses the type of a RISC-V function's result, so a result that fits in a register is shown here."""
    flags = kind.GetCanonicalType().GetTypeFlags()
    if flags & lldb.eTypeHasValue and 0 < kind.GetByteSize() <= 4:
        register = lane.GetFrameAtIndex(0).FindRegister("fa0" if flags & lldb.eTypeIsFloat else "a0")
        target = lane.GetProcess().GetTarget()
        value = target.CreateValueFromData("result", register.GetData(), kind)
        commands.say(target.GetDebugger(), f"Return value: ({kind.GetDisplayTypeName()}) {value.GetValue()}\n")


def _is_at_return(lane: lldb.SBThread) -> bool:
    instruction = lane.GetProcess().ReadUnsignedFromMemory(lane.GetFrameAtIndex(0).GetPC(), 4, lldb.SBError())
    return bool(instruction == RETURN_INSTRUCTION)
