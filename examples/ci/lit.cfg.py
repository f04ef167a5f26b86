"""Run with `lit examples/ci`. It needs lanewise, FileCheck and an LLDB, and no GPU."""

import os
import shlex
import shutil

import lit.formats

# lit defines `config` before it runs this file.
suite = globals()["config"]
suite.name = "kernels"
suite.suffixes = [".cu"]
suite.excludes = ["cuda"]
suite.test_format = lit.formats.ShTest()
suite.test_exec_root = os.environ.get("LIT_OUTPUT", os.path.join(os.path.dirname(__file__), "output"))
suite.environment.update({name: value for name, value in os.environ.items() if name.startswith("LANEWISE_")})
suite.substitutions += [
    ("%lanewise", shlex.quote(os.environ.get("LANEWISE", "lanewise"))),
    ("%FileCheck", shutil.which("FileCheck") or "FileCheck-22"),
]
