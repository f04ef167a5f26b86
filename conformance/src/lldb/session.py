"""Runs inside LLDB for the `client` profile. It does what a user would, and notes what LLDB then shows.

The harness judges the notes. Standard input is the connection to the server.
"""

import json
import os
import time
import traceback
from collections.abc import Callable
from typing import Any

import lldb

Note = dict[str, Any]

# How often a user would continue past stops that are not the one that they are waiting for.
MAX_OTHER_STOPS = 100


def say(text: str) -> None:
    """LLDB holds back what Python prints, and would lose it if it crashed."""
    os.write(1, text.encode(errors="replace"))


class Session:
    def __init__(self, plan: Note) -> None:
        self.plan = plan
        # A debugger of our own has no thread that would take its events from us.
        self.debugger = lldb.SBDebugger.Create()
        self.debugger.SetAsync(False)
        self.listener = self.debugger.GetListener()
        diagnostics = lldb.SBDebugger.eBroadcastBitError | lldb.SBDebugger.eBroadcastBitWarning
        self.debugger.GetBroadcaster().AddListener(self.listener, diagnostics)

    @property
    def host(self) -> lldb.SBProcess:
        return self.debugger.GetTargetAtIndex(0).GetProcess()

    @property
    def device(self) -> lldb.SBProcess:
        return self.debugger.GetTargetAtIndex(1).GetProcess()

    def command(self, line: str) -> None:
        say(f"(lldb) {line}\n")
        result = lldb.SBCommandReturnObject()
        self.debugger.GetCommandInterpreter().HandleCommand(line, result)
        say((result.GetOutput() or "") + (result.GetError() or ""))

    def resume(self, process: lldb.SBProcess) -> None:
        if process.GetState() == lldb.eStateStopped:
            say(f"(continuing the {'host' if self.is_host(process) else 'device'})\n")
            process.Continue()

    def is_host(self, process: lldb.SBProcess) -> bool:
        return bool(process.GetUniqueID() == self.host.GetUniqueID())

    def await_rest(self, on_rest: Callable[[lldb.SBProcess], bool]) -> None:
        """Calls `on_rest` for each process that stops or ends, until it returns true or time runs out."""
        event, stops = lldb.SBEvent(), 0
        deadline = time.monotonic() + self.plan["seconds"]
        while time.monotonic() < deadline and stops < MAX_OTHER_STOPS:
            if not self.listener.WaitForEvent(1, event):
                continue
            if diagnostic := lldb.SBDebugger.GetDiagnosticFromEvent(event):
                say(f"error: {diagnostic.GetValueForKey('message').GetStringValue(4096)}\n")
            elif is_at_rest(event):
                stops += 1
                if on_rest(lldb.SBProcess.GetProcessFromEvent(event)):
                    return
                deadline = time.monotonic() + self.plan["seconds"]
        say("(gave up waiting)\n")

    def await_device(self, is_wanted: Callable[[], bool]) -> None:
        """Keeps the host running, since it feeds the device, until the device has a stop that is wanted."""

        def on_rest(process: lldb.SBProcess) -> bool:
            if process.GetState() != lldb.eStateStopped or (not self.is_host(process) and is_wanted()):
                return True
            self.resume(process)
            return False

        self.await_rest(on_rest)

    def place(self) -> Note:
        self.command("thread info")
        frame = self.device.GetSelectedThread().GetFrameAtIndex(0)
        line = frame.GetLineEntry()
        return {"state": state(self.device), "file": line.GetFileSpec().GetFilename(), "line": line.GetLine()}

    def target(self) -> Note:
        self.command(f"settings set plugin.process.gdb-remote.packet-timeout {self.plan['seconds']}")
        self.command("settings set stop-disassembly-display never")
        self.debugger.CreateTarget(self.plan["program"])
        self.command(f"process connect --plugin gdb-remote fd://{os.dup(0)}")
        # A plugin may let the host run on, and the device would then end before we had looked at it.
        ending = self.debugger.GetTargetAtIndex(0).BreakpointCreateByName("exit")
        self.debugger.SetAsync(True)

        def on_rest(process: lldb.SBProcess) -> bool:
            if self.debugger.GetNumTargets() > 1 or process.GetState() != lldb.eStateStopped:
                return True
            self.resume(process)
            return False

        if self.debugger.GetNumTargets() == 1 and self.host.GetState() == lldb.eStateStopped:
            self.resume(self.host)
            self.await_rest(on_rest)
        if self.debugger.GetNumTargets() > 1 and state(self.device) not in ("stopped", "exited", "invalid"):
            self.await_rest(lambda process: not self.is_host(process))
        ending.SetEnabled(False)
        self.command("target list")
        return {"host": state(self.host), "targets": self.debugger.GetNumTargets(), "state": state(self.device)}

    def threads(self) -> Note:
        self.debugger.SetSelectedTarget(self.device.GetTarget())
        self.command("thread info")
        self.command("register read pc")
        frame = self.device.GetSelectedThread().GetFrameAtIndex(0)
        values = [it.GetValue() for group in frame.GetRegisters() for it in list(group)[:8]]
        has_pc = frame.IsValid() and frame.GetPC() != lldb.LLDB_INVALID_ADDRESS
        return {"threads": self.device.GetNumThreads(), "pc": has_pc, "registers": any(values)}

    def breakpoint(self) -> Note:
        self.command(f"breakpoint set --file {self.plan['source']} --line {self.plan['line']}")

        def select_hit() -> bool:
            hit = [it for it in self.device if it.GetStopReason() == lldb.eStopReasonBreakpoint]
            return bool(hit and self.device.SetSelectedThread(hit[0]))

        self.resume(self.device)
        self.resume(self.host)
        self.await_device(select_hit)
        self.command("breakpoint list")
        return self.place()

    def local(self) -> Note:
        self.command(f"frame variable {self.plan['local']}")
        value = self.device.GetSelectedThread().GetFrameAtIndex(0).FindVariable(self.plan["local"])
        return {"value": value.GetValueAsUnsigned() if value.GetValue() else None}

    def step(self) -> Note:
        self.command("breakpoint delete --force")
        self.command("next")
        self.await_device(lambda: True)
        return self.place()

    def end(self) -> Note:
        def on_rest(process: lldb.SBProcess) -> bool:
            self.resume(process)
            return self.is_host(process) and process.GetState() == lldb.eStateExited

        self.resume(self.device)
        self.resume(self.host)
        self.await_rest(on_rest)
        self.command("target list")
        return {"state": state(self.host), "status": self.host.GetExitStatus()}


def state(process: lldb.SBProcess) -> str:
    return str(lldb.SBDebugger.StateAsCString(process.GetState()))


def is_at_rest(event: lldb.SBEvent) -> bool:
    return bool(
        lldb.SBProcess.EventIsProcessEvent(event)
        and event.GetType() == lldb.SBProcess.eBroadcastBitStateChanged
        and lldb.SBProcess.GetStateFromEvent(event) in (lldb.eStateStopped, lldb.eStateExited, lldb.eStateDetached)
        and not lldb.SBProcess.GetRestartedFromEvent(event)
    )


def main() -> None:
    """Takes the plan's stages in turn, and stops after one that does not show what the plan expects."""
    with open("plan.json") as file:
        plan = json.load(file)
    with open("notes.jsonl", "w", buffering=1) as notes:
        try:
            session = Session(plan)
            notes.write('{"started": true}\n')
            for stage, expected in plan["stages"].items():
                seen = getattr(session, stage)()
                notes.write(json.dumps({stage: seen}) + "\n")
                if any(seen[key] != value for key, value in expected.items()):
                    break
        except Exception:  # noqa: BLE001 (the harness shows whatever went wrong)
            notes.write(json.dumps({"error": traceback.format_exc()}) + "\n")
    # An orderly end would kill both targets, which is no part of the case.
    os._exit(0)
