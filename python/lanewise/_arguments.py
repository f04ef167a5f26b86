"""Checks a launch's arguments against the kernel's parameters, and moves its arrays to the device and back."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._runtime import Kind, Parameter, Runtime

Array = NDArray[Any]
Argument = Array | np.generic | int | float | bytes | None


def checked(kernel: str, parameters: Sequence[Parameter], arguments: Sequence[Argument]) -> list[bytes | Array]:
    """Each argument as its bytes, or as the array that it points to."""
    if isinstance(arguments, np.ndarray):
        raise TypeError("the arguments must be a tuple: write `(x,)` for one")
    if len(arguments) != len(parameters):
        raise TypeError(f"`{kernel}` takes {len(parameters)} arguments, but was given {len(arguments)}")
    values = []
    for position, (parameter, argument) in enumerate(zip(parameters, arguments, strict=True), 1):
        try:
            values.append(_pointer(argument) if parameter.kind == Kind.POINTER else _value(parameter, argument))
        except (TypeError, ValueError, OverflowError) as error:
            raise type(error)(f"argument {position} of `{kernel}`: {error}") from None
    return values


def _pointer(argument: Argument) -> bytes | Array:
    if argument is None:
        return bytes(8)
    if not isinstance(argument, np.ndarray):
        raise TypeError(f"a pointer takes a NumPy array or None, not {_describe(argument)}")
    if argument.dtype.hasobject:
        raise TypeError("the array holds Python objects")
    if not argument.dtype.isnative:
        raise TypeError("the array is big-endian, and the device is not")
    if not (argument.flags.c_contiguous or argument.flags.f_contiguous):
        raise ValueError("the array is not contiguous, and a kernel sees no strides: use np.ascontiguousarray")
    return argument


def _value(parameter: Parameter, argument: Argument) -> bytes:
    """A Python number takes the parameter's type. Anything else must have that type already."""
    size, is_float = parameter.size, parameter.kind in (Kind.FLOAT, Kind.DOUBLE)
    is_numpy = isinstance(argument, np.generic | np.ndarray)
    if parameter.kind == Kind.STRUCTURE:
        wanted = f"a struct of {size} bytes"
        if isinstance(argument, bytes) and len(argument) == size:
            return argument
        if is_numpy and (value := np.asarray(argument)).nbytes == size and not value.dtype.hasobject:
            return value.tobytes()
    else:
        wanted = f"a float{8 * size}" if is_float else f"an integer of {8 * size} bits"
        if isinstance(argument, np.generic):
            if argument.itemsize == size and argument.dtype.kind in ("f" if is_float else "biu"):
                return argument.tobytes()
        elif is_float and isinstance(argument, int | float):
            return struct.pack("<f" if size == 4 else "<d", float(argument))
        elif isinstance(argument, int):
            return _integer(parameter, argument)
    raise TypeError(f"the parameter is {wanted}, not {_describe(argument)}")


def _integer(parameter: Parameter, value: int) -> bytes:
    bits = 8 * parameter.size
    # The compiler records a signedness only for the narrow ones.
    lowest = 0 if bits < 32 and parameter.kind == Kind.UNSIGNED else -(1 << bits - 1)
    limit = 1 << (bits - 1 if bits < 32 and parameter.kind == Kind.SIGNED else bits)
    if not lowest <= value < limit:
        raise OverflowError(f"{value} does not fit in the parameter's {bits} bits")
    return value.to_bytes(parameter.size, "little", signed=value < 0)


def _describe(argument: object) -> str:
    if isinstance(argument, np.ndarray):
        return f"an array of {argument.size} {argument.dtype}"
    return f"{len(argument)} bytes" if isinstance(argument, bytes) else type(argument).__name__


@dataclass
class _Span:
    """Host memory that one or more arrays cover, and its copy on the device."""

    start: int
    end: int
    arrays: list[Array] = field(default_factory=list)
    copy: int = 0


class Copies:
    """The device's copies of a launch's arrays. Arrays that overlap here overlap there in the same way."""

    def __init__(self, runtime: Runtime, values: Sequence[bytes | Array]) -> None:
        self._runtime = runtime
        self._spans: list[_Span] = []
        for array in sorted((value for value in values if isinstance(value, np.ndarray)), key=_address):
            if not self._spans or self._spans[-1].end <= _address(array):
                self._spans.append(_Span(_address(array), _address(array)))
            span = self._spans[-1]
            span.end = max(span.end, _address(array) + array.nbytes)
            span.arrays.append(array)
        for span in self._spans:
            span.copy = runtime.allocate(span.end - span.start)
            runtime.copy_to_device(span.copy, span.start, span.end - span.start)
        self.arguments = [
            value if isinstance(value, bytes) else struct.pack("<Q", self._copy_of(value)) for value in values
        ]

    def _copy_of(self, array: Array) -> int:
        span = next(span for span in self._spans if any(array is other for other in span.arrays))
        return span.copy + _address(array) - span.start

    def bring_back(self) -> None:
        arrays = {id(array): array for span in self._spans for array in span.arrays}.values()
        for array in arrays:
            if array.flags.writeable:
                self._runtime.copy_to_host(_address(array), self._copy_of(array), array.nbytes)
        for array in arrays:
            if not array.flags.writeable:
                theirs = np.empty(array.nbytes, np.uint8)
                self._runtime.copy_to_host(_address(theirs), self._copy_of(array), array.nbytes)
                if theirs.tobytes() != array.tobytes("A"):
                    raise ValueError("the kernel wrote to an array that is read-only")


def _address(array: Array) -> int:
    return int(array.ctypes.data)
