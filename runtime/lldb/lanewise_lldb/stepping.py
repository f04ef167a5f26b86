"""Steps one lane of the simulated GPU."""

from contextlib import suppress

import lldb

from . import commands, conditions
from .together import stopped_threads

RETURN_INSTRUCTION = 0x00008067


def step_lane(device: lldb.SBTarget, words: list[str]) -> None:
    """Runs one of LLDB's stepping commands, so that no other lane's breakpoint can overtake it."""
    lane = device.GetProcess().GetSelectedThread()
    prepare(device, words)
    frame = lane.GetSelectedFrame()
    result_type = lldb.SBType() if frame.IsInlined() else frame.GetFunction().GetType().GetFunctionReturnType()
    start(device, words)
    if finish(lane, words) and words[1] == "step-out":
        _show_result(lane, result_type)


def prepare(device: lldb.SBTarget, words: list[str]) -> None:
    """Refuses a step that the selected lane cannot take, or else makes the device ready for it."""
    lane = device.GetProcess().GetSelectedThread()
    if commands.is_parked(lane):
        raise commands.CommandError(
            "this thread has no code left to run: use `continue`, or `gpu focus` on a live lane"
        )
    if words[1] == "step-out" and _is_in_kernel_frame(lane):
        raise commands.CommandError("a kernel has no caller to return to: use `continue`")
    conditions.withdraw(device)
    if any(thread != lane for thread in stopped_threads(device)):
        # LLDB never updates the stop reason of a thread that it did not resume, though here the whole warp moves.
        commands.refresh(device, "stopped")


def start(device: lldb.SBTarget, words: list[str]) -> None:
    """Starts the step, and waits for it unless the debugger is asynchronous."""
    lane = device.GetProcess().GetSelectedThread()
    if words[1] == "until" and _is_in_kernel_frame(lane):
        # LLDB's own needs a caller, to set a breakpoint in.
        lane.RunToAddress(_until_address(lane.GetSelectedFrame(), words[2:]))
        return
    has_mode = any(word.startswith(("-m", "--run-mode")) for word in words)
    commands.run(device, words[:2] + ([] if has_mode else ["--run-mode", "this-thread"]) + words[2:])


def finish(lane: lldb.SBThread, words: list[str]) -> bool:
    """Tidies up once the device has stopped, and says whether the step is complete."""
    if lane.GetStopReason() != lldb.eStopReasonPlanComplete:
        # LLDB would take up the unfinished step at the next `continue`, and hold every other lane for it.
        with suppress(commands.CommandError):
            commands.run(lane.GetProcess().GetTarget(), ["thread", "plan", "discard", "1"])
        return False
    # Clang 14 describes no epilogue, so LLDB thinks that a function has returned one instruction early.
    if words[1] != "step-out" and "inst" not in words[1] and _is_at_return(lane):
        lane.StepInstruction(False)
    return True


def _is_in_kernel_frame(lane: lldb.SBThread) -> bool:
    return bool(lane.GetSelectedFrame().GetFrameID() + 1 == lane.GetNumFrames())


def _until_address(frame: lldb.SBFrame, arguments: list[str]) -> int:
    """Where the line next starts after the pc, or else first starts. A line with no code means the next that has some."""
    target = frame.GetThread().GetProcess().GetTarget()
    try:
        match arguments:
            case ["-a" | "--address", address]:
                return int(address, 0)
            case [number]:
                line = int(number)
            case _:
                raise ValueError
    except ValueError:
        raise commands.CommandError("in a kernel, write: thread until LINE, or thread until -a ADDRESS") from None
    function, file = frame.GetFunction(), frame.GetLineEntry().GetFileSpec()
    start, end = (it.GetLoadAddress(target) for it in (function.GetStartAddress(), function.GetEndAddress()))
    entries = [
        (it.GetLine(), it.GetStartAddress().GetLoadAddress(target))
        for it in frame.GetCompileUnit()
        if it.GetFileSpec() == file
    ]
    inside = [(number, address) for number, address in entries if number and start <= address < end]
    if not inside or not min(inside)[0] <= line <= max(inside)[0]:
        raise commands.CommandError(f"line {line} is not in this kernel")
    return int(min((number, address <= frame.GetPC(), address) for number, address in inside if number >= line)[2])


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
