"""A kernel's text, and where a debugger or a fault should say that it is."""

import inspect
import linecache
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ._compiler import cache_folder


@dataclass(frozen=True)
class Source:
    code: str
    # A word for the code object's name.
    name: str
    # The file that holds the code, and the line on which it starts. A string that was computed has none.
    file: Path | None = None
    line: int = 1

    @classmethod
    def of_file(cls, path: Path) -> "Source":
        return cls(path.read_bytes().decode("utf-8-sig", "surrogateescape"), _word(path.stem), path.absolute())

    @classmethod
    def of_string(cls, code: str, name: str) -> "Source":
        """Looks for the string, as it is, in the file that has called this package."""
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
        if frame is None or not os.path.isfile(file := frame.f_code.co_filename):
            return cls(code, _word(name))
        text, call = "".join(linecache.getlines(file)), frame.f_lineno
        lines = [1 + text.count("\n", 0, found.start()) for found in re.finditer(re.escape(code), text)]
        if not lines:
            return cls(code, _word(name))
        return cls(code, _word(name), Path(file).absolute(), min(lines, key=lambda line: abs(line - call)))

    def located(self) -> str:
        """The code, after a directive that gives its place."""
        escaped = str(self.file or self._saved()).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return f'#line {self.line} "{escaped}"\n{self.code}\n'

    def _saved(self) -> Path:
        text = self.code.encode(errors="surrogateescape")
        path = cache_folder(text) / f"{self.name}.cu"
        if not path.exists():
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(text)
            os.replace(file.name, path)
        return path


def _word(name: str) -> str:
    return re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:64] or "kernels"
