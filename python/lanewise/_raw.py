"""Kernels and modules, in the shape of CuPy's."""

import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from ._arguments import Argument, Array, Copies, checked
from ._module import Module, load
from ._runtime import Extent, Launch, device
from ._source import Source

# CuPy's two compilers. Both mean `lanewise cuda`.
Backend = Literal["nvrtc", "nvcc"]


@dataclass(frozen=True)
class _Recipe:
    source: Source
    options: tuple[str, ...]
    expressions: tuple[str, ...]
    is_cooperative: bool

    def module(self) -> Module:
        return load(self.source, self.options, self.expressions)


class RawKernel:
    """A `__global__` function of the CUDA source `code`. It is compiled when it is first called.

    `name` may have a namespace or template arguments, as in `reduce<float, 256>`. `options` are nvcc's.
    """

    def __init__(
        self,
        code: str,
        name: str,
        options: Sequence[str] = (),
        backend: Backend = "nvrtc",
        *,
        enable_cooperative_groups: bool = False,
    ) -> None:
        expressions = (name,) if "<" in name or "::" in name else ()
        source = Source.of_string(code, name)
        self._bind(_Recipe(source, _options(options, backend), expressions, enable_cooperative_groups), name)

    def _bind(self, recipe: _Recipe, name: str) -> None:
        self._recipe = recipe
        self.name = name
        self.max_dynamic_shared_size_bytes: int | None = None
        """Set this to let `shared_mem` exceed 48 KiB."""

    @property
    def code(self) -> str:
        return self._recipe.source.code

    def compile(self) -> None:
        """Compiles it now. Raises `CompileError`, or `ValueError` if the source has no such kernel."""
        self._recipe.module().kernel(self.name)

    def __call__(
        self, grid: Sequence[int], block: Sequence[int], args: Sequence[Argument], *, shared_mem: int = 0
    ) -> None:
        """Runs the kernel to its end. The arrays among `args` are copied to the device before, and back after.

        `shared_mem` is the bytes of `extern __shared__` memory. A fault raises `KernelFault`.
        """
        shape, most = (_extent("grid", grid), _extent("block", block)), self.max_dynamic_shared_size_bytes
        shared = _count("shared_mem", shared_mem), most and _count("max_dynamic_shared_size_bytes", most)
        kernel, parameters = self._recipe.module().kernel(self.name)
        values = checked(self.name, parameters, args)
        with device() as runtime:
            copies = Copies(runtime, values)
            runtime.run(Launch(kernel, *shape, *shared, self._recipe.is_cooperative), copies.arguments)
            copies.bring_back()


class RawModule:
    """The kernels and globals of one CUDA source, which is `code`, or the `.cu` file at `path`.

    `name_expressions` lists the instances of templates that `get_function` will be asked for.
    """

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | os.PathLike[str] | None = None,
        options: Sequence[str] = (),
        backend: Backend = "nvrtc",
        enable_cooperative_groups: bool = False,
        name_expressions: Iterable[str] | None = None,
    ) -> None:
        flags = _options(options, backend)
        if code is not None and path is None:
            source = Source.of_string(code, "kernels")
        elif path is not None and code is None:
            source, flags = Source.of_file(Path(path)), (f"-I{Path(path).absolute().parent}", *flags)
        else:
            raise TypeError("give either `code` or `path`")
        expressions = _words("name_expressions", name_expressions or ())
        self._recipe = _Recipe(source, flags, expressions, enable_cooperative_groups)

    def compile(self) -> None:
        """Compiles it now. Raises `CompileError`."""
        self._recipe.module()

    def get_function(self, name: str) -> RawKernel:
        """Compiles the module if need be, and returns one of its kernels."""
        kernel = RawKernel.__new__(RawKernel)
        kernel._bind(self._recipe, name)
        kernel.compile()
        return kernel

    def read_global(self, name: str, dtype: DTypeLike) -> Array:
        """A copy of a `__device__` or `__constant__` variable, as a flat array."""
        module = self._recipe.module()
        with device() as runtime:
            address, size = module.variable(runtime, name)
            contents = np.empty(size, np.uint8)
            runtime.copy_to_host(contents.ctypes.data, address, size)
        return contents.view(dtype)

    def write_global(self, name: str, value: Array | np.generic) -> None:
        """Sets such a variable. `value` must have its size."""
        module, contents = self._recipe.module(), np.ascontiguousarray(value)
        with device() as runtime:
            address, size = module.variable(runtime, name)
            if contents.nbytes != size or contents.dtype.hasobject:
                raise ValueError(f"`{name}` has {size} bytes, not {contents.size} {contents.dtype}")
            runtime.copy_to_device(address, contents.ctypes.data, size)


def _options(options: Sequence[str], backend: str) -> tuple[str, ...]:
    if backend not in ("nvrtc", "nvcc"):
        raise ValueError(f"the backend is `nvrtc` or `nvcc`, not {backend!r}")
    return _words("options", options)


def _words(what: str, words: Iterable[str]) -> tuple[str, ...]:
    if isinstance(words, str):
        raise TypeError(f"`{what}` must be a tuple of strings: write `({words!r},)` for one")
    return tuple(words)


def _count(what: str, number: int) -> int:
    if isinstance(number, float):
        raise TypeError(f"{what} takes whole numbers, not {number}: divide with //")
    if not 0 <= operator.index(number) < 1 << 31:
        raise ValueError(f"{what} cannot be {number}")
    return operator.index(number)


def _extent(what: str, extent: Sequence[int]) -> Extent:
    if not isinstance(extent, tuple | list) or not 1 <= len(extent) <= 3:
        raise TypeError(f"the {what} must be a tuple of one to three integers, not {extent!r}")
    x, y, z = (_count(f"an extent of the {what}", number) for number in (*extent, 1, 1)[:3])
    return x, y, z
