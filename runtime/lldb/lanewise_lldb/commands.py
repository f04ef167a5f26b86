"""Runs LLDB commands and raw packets on a target, whether or not it is the selected one."""

import re

import lldb

# Only the simulated GPU has this.
LANE_REGISTER = "threadIdx_x"
PLAIN_WORD = re.compile(r"[\w-]+")
UNTYPED_RESULT = re.compile(r"Return value: .*<invalid type>\n+")


class CommandError(Exception):
    """A command failed. The text is for the user."""


def join(words: list[str]) -> str:
    """Quotes words for LLDB, whose rules differ from a shell's only in what a backtick means."""
    return " ".join(word if PLAIN_WORD.fullmatch(word) else "'" + word.replace("'", "'\"'\"'") + "'" for word in words)


def run(target: lldb.SBTarget, words: list[str]) -> str:
    """Runs a command and returns what it would have printed."""
    result = lldb.SBCommandReturnObject()
    process = target.GetProcess()
    context = lldb.SBExecutionContext(process if process.IsValid() else target)
    if process.GetState() == lldb.eStateStopped:
        context = lldb.SBExecutionContext(process.GetSelectedThread().GetSelectedFrame())
    target.GetDebugger().GetCommandInterpreter().HandleCommand(join(words), context, result)
    if not result.Succeeded():
        raise CommandError(result.GetError().removeprefix("error: ").strip())
    return str(result.GetOutput())


def send(target: lldb.SBTarget, packet: str) -> str:
    """Sends one packet and returns the reply, unescaped."""
    escaped = "".join("}" + chr(ord(char) ^ 0x20) if char in "#$*}" else char for char in packet)
    output = run(target, ["process", "plugin", "packet", "send", escaped])
    return output.rpartition("response: ")[2].strip()


def monitor(device: lldb.SBTarget, command: str, lane: lldb.SBThread | None = None) -> str:
    """Runs one of the device's own commands for a lane, or else the selected one, and returns its output."""
    send(device, f"Hg{(lane or device.GetProcess().GetSelectedThread()).GetThreadID():x}")
    result = lldb.SBCommandReturnObject()
    interpreter = device.GetDebugger().GetCommandInterpreter()
    interpreter.HandleCommand(
        f"process plugin packet monitor {command}", lldb.SBExecutionContext(device.GetProcess()), result
    )
    output, _, exchange = result.GetOutput().rpartition("  packet: qRcmd")
    if not exchange.rstrip().endswith("response: OK"):
        raise CommandError(output.removeprefix("error: ").strip() or "the device does not take commands")
    return str(output)


def refresh(device: lldb.SBTarget, reason: str) -> None:
    """LLDB reads threads and memory anew only after a stop, so the device is asked for one that runs nothing."""
    process = device.GetProcess()
    thread = process.GetSelectedThread()
    frame = thread.GetSelectedFrame().GetFrameID()
    # Going backwards, LLDB does not first try to step off a breakpoint. But it then keeps to that direction.
    for direction in (lldb.eRunReverse, lldb.eRunForward):
        monitor(device, f"hold {reason}")
        process.ContinueInDirection(direction)
        process.SetSelectedThreadByID(thread.GetThreadID())
    thread.SetSelectedFrame(frame)


def select(thread: lldb.SBThread) -> str:
    """Selects a thread and its target, and returns what LLDB shows of a stop."""
    process = thread.GetProcess()
    process.GetTarget().GetDebugger().SetSelectedTarget(process.GetTarget())
    process.SetSelectedThread(thread)
    status = lldb.SBStream()
    thread.GetStatus(status)
    return str(status.GetData().splitlines(True)[0] if is_parked(thread) else UNTYPED_RESULT.sub("", status.GetData()))


def is_parked(thread: lldb.SBThread) -> bool:
    """Whether it stands for the idle GPU or a lane that has exited, and so has no code."""
    frame = thread.GetFrameAtIndex(0)
    return bool(frame.FindRegister(LANE_REGISTER).IsValid() and not frame.GetModule())


def say(debugger: lldb.SBDebugger, text: str) -> None:
    """Prints where LLDB prints."""
    output = debugger.GetOutputFile()
    output.Write(text.encode())
    output.Flush()
