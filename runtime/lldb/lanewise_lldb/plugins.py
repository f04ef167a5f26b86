"""The client's side of the accelerator protocol.

LLDB 22 has none, and LLDB 23's prints a stop for each device that it connects. So the script drives the plugins in both.
A hook is a raw `Z0` packet where it can be, so that the user's breakpoints keep their numbers.
One whose module has yet to load is a hidden breakpoint of LLDB's, which does take a number. So is the simulator's,
in a program that may bring in a runtime later. That one stays after a hit, since each runtime has a device of its own.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import lldb

from .breakpoints import HIDDEN
from .commands import CommandError, run, say, send

Json = dict[str, Any]
SIMULATOR = "lanewise"
LOADERS = (
    "dlopen",
    "dlmopen",
    "execl",
    "execle",
    "execlp",
    "execv",
    "execve",
    "execveat",
    "execvp",
    "execvpe",
    "fexecve",
)


class HookStop(Enum):
    """What a stop of the host has to do with the plugins."""

    NONE = auto()
    INTERNAL = auto()
    SHOWN = auto()


@dataclass(eq=False)
class Hook:
    plugin: str
    request: Json
    # It has one of these two.
    address: int | None = None
    breakpoint: lldb.SBBreakpoint | None = None

    def has_stopped(self, thread: lldb.SBThread) -> bool:
        pc = thread.GetFrameAtIndex(0).GetPC()
        if self.breakpoint is None:
            return bool(pc == self.address)
        # A thread that was halted before it could leave is still there, but has not hit it again.
        return bool(thread.GetStopReason() == lldb.eStopReasonBreakpoint and self.breakpoint.FindLocationByAddress(pc))

    def lasts(self) -> bool:
        return self.plugin == SIMULATOR and self.breakpoint is not None


def connect(debugger: lldb.SBDebugger, url: str, triple: str, program: str = "") -> lldb.SBTarget:
    """Makes a target of the stopped stub at `url`."""
    error = lldb.SBError()
    target = debugger.CreateTarget(program, triple or None, "host", False, error)
    if not target:
        raise CommandError(f"cannot make the device's target: {error}")
    try:
        run(target, ["process", "connect", "--plugin", "gdb-remote", url])
    except CommandError:
        debugger.DeleteTarget(target)
        raise
    return target


class Plugins:
    """The plugins' hooks in one host process."""

    def __init__(self, host: lldb.SBTarget, adopt: Callable[[lldb.SBTarget], None]) -> None:
        self._host = host
        self._adopt = adopt
        self._hooks: list[Hook] = []
        for actions in self._ask("jAcceleratorPluginInitialize") or []:
            self._apply(actions)

    def close(self) -> None:
        """Deletes the hooks that would outlast the process."""
        for hook in list(self._hooks):
            self._remove(hook)

    def handle_stop(self) -> HookStop:
        """Reports a hit to its plugins, if the host is at a hook."""
        for thread in self._host.GetProcess():
            if hooks := [hook for hook in self._hooks if hook.has_stopped(thread)]:
                return self._report_hit(thread, thread.GetFrameAtIndex(0).GetPC(), hooks)
        return HookStop.NONE

    def _report_hit(self, thread: lldb.SBThread, pc: int, hooks: list[Hook]) -> HookStop:
        replies = [self._ask_plugin(hook, thread.GetFrameAtIndex(0).GetModule()) for hook in hooks]
        for hook, reply in zip(hooks, replies, strict=True):
            if reply["disable_bp"] and not hook.lasts():
                self._remove(hook)
        if any(hook.address is not None for hook in hooks):
            send(self._host, f"z0,{pc:x},1")
            if any(hook.address == pc for hook in self._hooks):
                thread.StepInstruction(False)
                send(self._host, f"Z0,{pc:x},1")
        stop = HookStop.INTERNAL
        for hook, reply in zip(hooks, replies, strict=True):
            if reply.get("actions"):
                self._apply(reply["actions"])
            # The simulator asks for a stop only because plain LLDB would not resume its device.
            if not reply["auto_resume_native"] and hook.plugin != SIMULATOR:
                say(self._host.GetDebugger(), f"The plugin {hook.plugin} has stopped the host at its hook.\n")
                stop = HookStop.SHOWN
        return stop

    def _ask_plugin(self, hook: Hook, module: lldb.SBModule) -> Json:
        """Where several modules have a symbol, the plugin gets that of the one with the hook."""
        values = [
            {"name": name, "value": self._first_address(module.FindSymbols(name)) or self._address_of(name)}
            for name in hook.request["symbol_names"]
        ]
        request = {"plugin_name": hook.plugin, "breakpoint": hook.request, "symbol_values": values}
        # The server itself tells the user why a plugin has failed.
        failed = {"disable_bp": True, "auto_resume_native": True}
        return self._ask("jAcceleratorPluginBreakpointHit:" + json.dumps(request)) or failed

    def _apply(self, actions: Json) -> None:
        for request in actions["breakpoints"]:
            self._insert(Hook(actions["plugin_name"], request))
        if info := actions.get("connect_info"):
            debugger = self._host.GetDebugger()
            self._adopt(connect(debugger, info["connect_url"], info["triple"], info.get("exe_path", "")))

    def _insert(self, hook: Hook) -> None:
        by_name = hook.request.get("by_name", {})
        name, library = by_name.get("function_name"), by_name.get("shlib")
        hook.address = self._address_of(name, library) if name else hook.request["by_address"]["load_address"]
        if hook.plugin == SIMULATOR and self._may_load_more():
            hook.address = None
        if hook.address is not None:
            if send(self._host, f"Z0,{hook.address:x},1") != "OK":
                say(self._host.GetDebugger(), f"warning: cannot set the hook of {hook.plugin} at {hook.address:#x}\n")
                return
        else:
            hook.breakpoint = self._hidden_breakpoint(name, library)
        self._hooks.append(hook)

    def _may_load_more(self) -> bool:
        program = self._host.GetModuleAtIndex(0)
        return any(program.FindSymbols(name).GetSize() for name in LOADERS)

    def _hidden_breakpoint(self, function: str, library: str | None) -> lldb.SBBreakpoint:
        name = lldb.SBBreakpointName(self._host, HIDDEN)
        for forbid in (name.SetAllowList, name.SetAllowDelete, name.SetAllowDisable):
            forbid(False)
        place = ["--fullname", function, *(["--shlib", library] if library else [])]
        run(self._host, ["breakpoint", "set", *place, "--skip-prologue", "false", "--breakpoint-name", HIDDEN])
        return self._host.GetBreakpointAtIndex(self._host.GetNumBreakpoints() - 1)

    def _remove(self, hook: Hook) -> None:
        self._hooks.remove(hook)
        if hook.breakpoint is not None:
            self._host.BreakpointDelete(hook.breakpoint.GetID())

    def _address_of(self, name: str, library: str | None = None) -> int | None:
        return self._first_address(self._host.FindSymbols(name), library)

    def _first_address(self, matches: lldb.SBSymbolContextList, library: str | None = None) -> int | None:
        """Where a symbol is loaded. A stub that only calls it in another module does not count."""
        for match in matches:
            symbol, module = match.GetSymbol(), match.GetModule().GetFileSpec().GetFilename()
            address = int(symbol.GetStartAddress().GetLoadAddress(self._host))
            is_definition = symbol.GetType() != lldb.eSymbolTypeTrampoline
            if is_definition and library in (None, module) and address != lldb.LLDB_INVALID_ADDRESS:
                return address
        return None

    def _ask(self, packet: str) -> Any:
        reply = send(self._host, packet)
        return json.loads(reply) if reply.startswith(("[", "{")) else None
