"""Runs a session file inside LLDB, once on each server, and prints what a user would have seen.

A line is an LLDB command, a `#` comment, or `!` and the name of one of Session's methods.
"""

import os
import re
import signal
import subprocess

import lldb


class Session:
    def __init__(self) -> None:
        # A debugger of its own has no event thread, so nothing is printed out of turn.
        self.debugger = lldb.SBDebugger.Create()
        self.debugger.SetAsync(False)
        self.spawned: subprocess.Popen[bytes] | None = None

    @property
    def process(self) -> lldb.SBProcess:
        return self.debugger.GetSelectedTarget().GetProcess()

    def command(self, line: str) -> str:
        result = lldb.SBCommandReturnObject()
        self.debugger.GetCommandInterpreter().HandleCommand(line, result)
        return str(result.GetOutput() or "") + str(result.GetError() or "")

    def attach(self) -> str:
        self.spawned = subprocess.Popen([os.environ["HOST"], "spin"], stdout=subprocess.PIPE)
        assert self.spawned.stdout and self.spawned.stdout.readline() == b"ready\n"
        self.command(f"process attach --pid {self.spawned.pid}")
        return self.state()

    def wait(self) -> str:
        assert self.spawned
        return f"it exited by itself with {self.spawned.wait()}"

    def interrupt(self) -> str:
        """Resumes, waits until the program says that it is ready, and stops it."""
        self.debugger.SetAsync(True)
        self.process.Continue()
        event, output = lldb.SBEvent(), ""
        listener = self.debugger.GetListener()
        while "ready" not in output and listener.WaitForEvent(100, event):
            output += self.process.GetSTDOUT(100) or ""
        self.process.SendAsyncInterrupt()
        # An output event carries a state too, which can be the one from before the resume.
        sender, change = self.process.GetBroadcaster(), lldb.SBProcess.eBroadcastBitStateChanged
        while listener.WaitForEventForBroadcasterWithType(100, sender, change, event):
            if lldb.SBProcess.GetStateFromEvent(event) == lldb.eStateStopped:
                break
        self.debugger.SetAsync(False)
        reasons = {thread.GetStopDescription(100) for thread in self.process}
        return f"{self.state()}: {sorted(filter(None, reasons))}"

    def state(self) -> str:
        state = lldb.SBDebugger.StateAsCString(self.process.GetState())
        return f"{state} with {self.process.GetNumThreads()} threads"

    def output(self) -> str:
        return str(self.process.GetSTDOUT(4096))

    def terminate(self) -> str:
        process = self.process.GetProcessID()
        # A failed launch leaves 0, which would signal the whole process group.
        assert process > 1, "no process was launched"
        os.kill(process, signal.SIGTERM)
        return ""

    def files(self) -> str:
        return repr([open(name).read() for name in ("out.txt", "err.txt")])

    def run(self, line: str) -> str:
        if line.startswith("!"):
            return str(getattr(self, line[1:])())
        if line.startswith("quietly "):
            self.command(line.removeprefix("quietly "))
            return ""
        return self.command(line)


def observe(server: str) -> None:
    os.environ["LLDB_DEBUGSERVER_PATH"] = server
    session = Session()
    session.command("settings set target.inherit-env false")
    session.command("settings set symbols.enable-external-lookup false")
    session.command(f"target create '{os.environ['HOST']}'")
    with open(os.environ["SESSION"]) as lines:
        for line in map(str.strip, lines):
            if line and not line.startswith("#"):
                seen = f"(lldb) {line}\n{session.run(os.path.expandvars(line))}"
                print(re.sub(r"(Process |tid = |pid=|si_pid = )\d+", r"\1N", seen))
    session.process.Kill()


def main() -> None:
    for server in os.environ["SERVERS"].split(os.pathsep):
        print("=== next server")
        observe(server)
