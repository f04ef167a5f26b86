"""A source that has been compiled and given to the device."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from . import _compiler
from ._runtime import Parameter, Runtime, device
from ._source import Source

# The start of the symbol of a C++ function that is in no namespace.
MANGLED = re.compile(r"_ZL?(\d+)")


class Module:
    def __init__(self, source: Source, options: Sequence[str], expressions: Sequence[str]) -> None:
        # Taking a template's address instantiates it, and the device then tells which kernel that is.
        self._pointers = {expression: f"__lw_named_{index}" for index, expression in enumerate(expressions)}
        text = source.located() + '#line 1 "name_expressions"\n'
        text += "".join(f"__device__ auto {pointer} = &{it};\n" for it, pointer in self._pointers.items())
        code = _compiler.device_code(text, source.name, options)
        with device() as runtime:
            self._handle = runtime.add_module(code)
            self._kernels = runtime.kernels(self._handle)
        self._found: dict[str, tuple[int, list[Parameter]]] = {}

    def kernel(self, name: str) -> tuple[int, list[Parameter]]:
        """Finds a kernel by a name expression, its symbol, or its name in the source."""
        if name not in self._found:
            with device() as runtime:
                kernel = self._kernels[self._symbol_of(runtime, name)]
                self._found[name] = kernel, list(runtime.parameters(kernel))
        return self._found[name]

    def variable(self, runtime: Runtime, name: str) -> tuple[int, int]:
        """A global's address and size."""
        address, size = runtime.symbol(self._handle, name)
        if not size or name in self._kernels:
            raise ValueError(f"there is no `__device__` or `__constant__` variable `{name}`")
        return address, size

    def _symbol_of(self, runtime: Runtime, name: str) -> str:
        if name in self._pointers:
            target = np.zeros(1, np.uint64)
            runtime.copy_to_host(target.ctypes.data, *self.variable(runtime, self._pointers[name]))
            symbols = [it for it in self._kernels if runtime.symbol(self._handle, it)[0] == target[0]]
        else:
            symbols = [it for it in self._kernels if name in (it, _plain(it))]
        if len(symbols) > 1:
            raise ValueError(f"`{name}` is overloaded: choose one of {', '.join(symbols)}")
        if not symbols:
            known = ", ".join(sorted(map(_plain, self._kernels))) or "none: a template needs a name expression"
            raise ValueError(f"there is no kernel `{name}`. The source has {known}")
        return symbols[0]


def _plain(symbol: str) -> str:
    found = MANGLED.match(symbol)
    return symbol[found.end() :][: int(found[1])] if found else symbol


@cache
def load(source: Source, options: tuple[str, ...], expressions: tuple[str, ...]) -> Module:
    """Compiles each source once in a process, however many objects are made of it."""
    return Module(source, options, expressions)
