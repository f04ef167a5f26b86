"""The client's side of the accelerator protocol.

LLDB 22 has none, and LLDB 23's prints a stop for each device that it connects. So the script drives the plugins in both.
Hooks are raw `Z0` packets rather than LLDB breakpoints, so that the user's breakpoints keep their numbers.
A hook's function must therefore be in a module that is loaded when the program starts.
"""

import json
from collections.abc import Callable
from typing import Any

import lldb

from .commands import CommandError, run, send

Json = dict[str, Any]


def connect(debugger: lldb.SBDebugger, url: str, triple: str) -> lldb.SBTarget:
    """Makes a target of the stopped stub at `url`."""
    target = debugger.CreateTarget("", triple or None, "host", False, lldb.SBError())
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
        self._hooks: dict[int, tuple[str, Json]] = {}
        for actions in self._ask("jAcceleratorPluginInitialize") or []:
            self._apply(actions)

    def handle_stop(self) -> bool:
        """Reports a hit to its plugin if the host is at a hook, and says whether it was."""
        for thread in self._host.GetProcess():
            address = thread.GetFrameAtIndex(0).GetPC()
            if address in self._hooks:
                self._report_hit(thread, address)
                return True
        return False

    def _report_hit(self, thread: lldb.SBThread, address: int) -> None:
        plugin, hook = self._hooks[address]
        values = [{"name": name, "value": self._address_of(name)} for name in hook["symbol_names"]]
        request = {"plugin_name": plugin, "breakpoint": hook, "symbol_values": values}
        reply = self._ask("jAcceleratorPluginBreakpointHit:" + json.dumps(request)) or {"disable_bp": True}
        send(self._host, f"z0,{address:x},1")
        if reply["disable_bp"]:
            del self._hooks[address]
        else:
            thread.StepInstruction(False)
            send(self._host, f"Z0,{address:x},1")
        if reply.get("actions"):
            self._apply(reply["actions"])

    def _apply(self, actions: Json) -> None:
        for hook in actions["breakpoints"]:
            by_name = hook.get("by_name")
            address = self._address_of(by_name["function_name"]) if by_name else hook["by_address"]["load_address"]
            if address is not None and send(self._host, f"Z0,{address:x},1") == "OK":
                self._hooks[address] = (actions["plugin_name"], hook)
        if info := actions.get("connect_info"):
            self._adopt(connect(self._host.GetDebugger(), info["connect_url"], info["triple"]))

    def _address_of(self, name: str) -> int | None:
        addresses = (
            match.GetSymbol().GetStartAddress().GetLoadAddress(self._host) for match in self._host.FindSymbols(name)
        )
        return next((int(address) for address in addresses if address != lldb.LLDB_INVALID_ADDRESS), None)

    def _ask(self, packet: str) -> Any:
        reply = send(self._host, packet)
        return json.loads(reply) if reply.startswith(("[", "{")) else None
