"""Makes LLDB treat a host program and its devices as one program. `lanewise debug` loads it."""

from typing import Any

import lldb

from . import gpu, overrides, start
from .gpu import GpuCommand
from .session import Session

__all__ = ["GpuCommand"]

ALIASES = {
    "reverse-continue": "process continue --reverse",
    "reverse-step": "gpu back line",
    "reverse-next": "gpu back over",
    "reverse-finish": "gpu back out",
    "reverse-stepi": "gpu back",
}


def __lldb_init_module(debugger: lldb.SBDebugger, _globals: dict[str, Any]) -> None:
    # Drawing it locks the running target, and the thread that waits for that lock also prints the program's output.
    debugger.HandleCommand("settings set show-statusline false")
    session = Session(debugger)
    overrides.install(session)
    gpu.install(session)
    for alias, command in ALIASES.items():
        debugger.HandleCommand(f"command alias {alias} {command}")
    start.apply(session)
