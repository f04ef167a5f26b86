"""Plays session files inside LLDB or GDB, and exits with 1 at the first thing that a user would find wrong.

A line is a debugger's command, `!` and a method of the driver, a `#` comment, or an indented regular
expression that the output of the line before must match. `{NAME}` is a variable of the environment.
"""

import os
import re
import signal
import subprocess
import sys

# How long a client waits for a reply. A command may take twice that before it counts as hung.
SECONDS = int(os.environ["SECONDS_FOR_A_REPLY"])


def say(line):
    """LLDB holds back what Python prints, and would lose it at an abrupt exit."""
    os.write(1, f"{line}\n".encode(errors="replace"))


class Driver:
    def spawn(self):
        self.child = subprocess.Popen([os.environ["TOUR"], "wait"], stdout=subprocess.PIPE)
        os.environ["CHILD"] = str(self.child.pid)
        return self.child.stdout.readline().decode()

    def reap(self):
        return f"it exited with {self.child.wait()}"

    def show(self, output):
        say(output)

    def play(self, path):
        output = ""
        with open(path) as session:
            lines = [line.rstrip() for line in session if line.strip() and not line.startswith("#")]
        for line in lines:
            if line.startswith(" "):
                if not re.search(line.strip(), output, re.DOTALL):
                    say(f"MISSING {line.strip()}")
                    os._exit(1)
                continue
            say(f"COMMAND {line}")
            signal.alarm(2 * SECONDS)
            line = re.sub(r"\{([A-Z_]+)\}", lambda it: os.environ[it[1]], line)
            method, *arguments = line[1:].split(maxsplit=1) if line.startswith("!") else ["command", line]
            output = getattr(self, method)(*arguments)
            self.show(output)


class Gdb(Driver):
    def __init__(self):
        self.gdb = sys.modules["gdb"]
        for setting in ["confirm off", "sysroot /", "auto-load off", "breakpoint pending on", "debug-file-directory"]:
            self.command(f"set {setting}")
        self.command(f"set remotetimeout {SECONDS}")

    def command(self, line):
        """GDB prints a stop outside the command's own output, so this reads back the file that it prints to."""
        with open("/dev/stdout", errors="replace") as printed:
            printed.seek(0, os.SEEK_END)
            try:
                self.gdb.execute(line)
            except self.gdb.error as error:
                say(f"error: {error}")
            self.gdb.flush()
            return printed.read()

    def show(self, output):
        """GDB has printed it."""

    def interrupt(self):
        self.gdb.post_event(lambda: self.gdb.execute("interrupt"))
        return self.command("continue")


class Lldb(Driver):
    def __init__(self):
        self.lldb = sys.modules["lldb"]
        self.debugger = self.lldb.SBDebugger.Create()
        self.debugger.SetAsync(False)
        self.command(f"settings set plugin.process.gdb-remote.packet-timeout {SECONDS}")
        self.command("settings set symbols.enable-external-lookup false")
        self.command("settings set target.preload-symbols false")

    def command(self, line):
        result = self.lldb.SBCommandReturnObject()
        self.debugger.GetCommandInterpreter().HandleCommand(line, result)
        return (result.GetOutput() or "") + (result.GetError() or "")

    def connect(self, socket):
        """`process connect` would wait for a stop, and this server has no program yet."""
        error, url = self.lldb.SBError(), f"unix-connect://{socket}"
        listener = self.debugger.GetListener()
        process = self.debugger.GetSelectedTarget().ConnectRemote(listener, url, "gdb-remote", error)
        while error.Success() and process.GetState() != self.lldb.eStateConnected:
            listener.WaitForEvent(600, self.lldb.SBEvent())
        return error.GetCString() or "connected"

    def resume(self, process):
        self.debugger.SetAsync(True)
        process.Continue()
        self.debugger.SetAsync(False)

    def await_rest(self, process, seconds=600):
        """Takes the process's events until it has stopped for good, or has exited. Says whether it has."""
        lldb, event = self.lldb, self.lldb.SBEvent()
        sender, change = process.GetBroadcaster(), lldb.SBProcess.eBroadcastBitStateChanged
        while self.debugger.GetListener().WaitForEventForBroadcasterWithType(seconds, sender, change, event):
            at_rest = lldb.SBProcess.GetStateFromEvent(event) in (lldb.eStateStopped, lldb.eStateExited)
            if at_rest and not lldb.SBProcess.GetRestartedFromEvent(event):
                return True
        return False

    def interrupt(self):
        process = self.debugger.GetSelectedTarget().GetProcess()
        self.resume(process)
        process.SendAsyncInterrupt()
        self.await_rest(process)
        return self.command("process status")

    def start_host(self):
        """The host waits for the device, so it runs while commands wait for the device."""
        self.resume(self.debugger.GetTargetAtIndex(0).GetProcess())
        return ""

    def await_host(self):
        """The device's stop halts the host, unless it comes while LLDB holds the host at a stop of its own."""
        host = self.debugger.GetTargetAtIndex(0).GetProcess()
        if not self.await_rest(host, int(SECONDS)):
            host.SendAsyncInterrupt()
            self.await_rest(host)
        return self.command("target list")


def main():
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    for path in os.environ["SESSIONS"].split(":"):
        say(f"SESSION {os.path.basename(path)}")
        (Gdb() if "gdb" in sys.modules else Lldb()).play(path)
    say("COMPLETE")
    os._exit(0)
