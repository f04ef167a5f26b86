"""The source that `lanewise debug` was given, and building it again after an edit."""

import json
import os
import subprocess
from pathlib import Path

import lldb

from .commands import CommandError, say

HEADER_SUFFIXES = (".cuh", ".h", ".hpp")


def first_file(target: lldb.SBTarget) -> str | None:
    """The first source of a target's program."""
    return next((str(unit.GetFileSpec().fullpath) for unit in target.GetModuleAtIndex(0).compile_unit_iter()), None)


class Build:
    """The command that built the program, if `lanewise debug` did."""

    def __init__(self) -> None:
        self._command = [bytes(word) for word in json.loads(os.environ.pop("LANEWISE_BUILD", "[]"))]
        self._folder = Path.cwd()

    def renew(self, target: lldb.SBTarget) -> None:
        """Builds the program again if a source is newer. LLDB would list the new text and run the old code."""
        old = target.GetModuleAtIndex(0)
        program = Path(old.GetFileSpec().fullpath)
        if not self._command or (changed := _changed_source(target, program)) is None:
            return
        say(target.GetDebugger(), f"{changed.name} has changed: building the program again.\n")
        if subprocess.run(self._command, cwd=self._folder, stdin=subprocess.DEVNULL, check=False).returncode:
            raise CommandError("the program was not started, since it does not build")
        # A launch reads its executable again, but the target of a lone code object is never launched.
        if not target.FindFunctions("main").GetSize():
            target.RemoveModule(old)
            target.AddModule(str(program), None, None)


def _changed_source(target: lldb.SBTarget, program: Path) -> Path | None:
    """Debug info names only the files that became code, so the headers beside the source count too."""
    units = list(target.GetModuleAtIndex(0).compile_unit_iter())
    files = {
        Path(unit.GetSupportFileAtIndex(at).fullpath or "") for unit in units for at in range(unit.GetNumSupportFiles())
    }
    source = Path(first_file(target) or "")
    files.update(file for suffix in HEADER_SUFFIXES for file in source.parent.glob(f"*{suffix}"))
    built = program.stat().st_mtime_ns
    return next((file for file in [source, *sorted(files)] if file.is_file() and file.stat().st_mtime_ns > built), None)
