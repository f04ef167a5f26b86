"""Models of five plugins, read from their sources. No real plugin was run, and no code is shared with Lanewise.

Usage: python stand_ins NAME[:STYLE] LLDB_SERVER FD [PROGRAM]
"""

import importlib
import sys

name, _, style = sys.argv[1].partition(":")
importlib.import_module(name).Model(style, *sys.argv[2:]).serve()
