"""What `lanewise debug` asks for before the first prompt."""

import json
import os
import sys
from typing import Any

import lldb

from . import attaching, commands, report
from .commands import CommandError
from .session import Session

COULD_NOT_RUN = 2


def apply(session: Session) -> None:
    asked: dict[str, Any] = json.loads(os.environ.pop("LANEWISE_START", "{}"))
    # A wrapper that execs the real program should not come between `run` and the first breakpoint.
    session.debugger.HandleCommand("settings set target.process.stop-on-exec false")
    _restore_environment(session.debugger, asked.get("environment", []))
    session.interpreter_arguments = asked.get("interpreter", [])
    try:
        with session.in_charge():
            if "attach" in asked:
                attaching.attach(session, ["--pid", str(asked["attach"])])
            if "core" in asked:
                _open_core(session, asked["core"])
    except CommandError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        # LLDB would go on to the user's commands, with nothing to debug.
        os._exit(COULD_NOT_RUN)


def _restore_environment(debugger: lldb.SBDebugger, variables: list[tuple[str, str | None]]) -> None:
    """Gives the program the user's own values, where a wrapper round LLDB has changed them."""
    for name, value in variables:
        if os.environ.get(name) != value:
            setting = ["target.unset-env-vars", name] if value is None else ["target.env-vars", f"{name}={value}"]
            debugger.HandleCommand(f"settings append {setting[0]} {commands.join(setting[1:])}")


def _open_core(session: Session, url: str) -> None:
    session.is_core_file = True
    device = session.join(url, "")
    commands.refresh(device, "opened")
    report.show(session, [device])
