"""The runtime's shared library: the CUDA runtime API, and the functions of runtime/host/cudart/library.c."""

import ctypes
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import count

from ._compiler import runtime_library
from ._errors import CudaError, KernelFault

Extent = tuple[int, int, int]

NOT_READY = 600
FAULTS = range(700, 720)
TO_DEVICE, TO_HOST = 1, 2
MAX_DYNAMIC_SHARED_ATTRIBUTE = 8
COMPLAINT_BYTES = 4096

# A fault resets the whole device, so one thread's launch must not overlap another's.
_turn = threading.RLock()


class Kind(IntEnum):
    """The kinds of a kernel's parameter. Every integer of 32 bits is `SIGNED`, and of 64 either."""

    SIGNED = 2
    UNSIGNED = 3
    POINTER = 4
    FLOAT = 5
    DOUBLE = 6
    STRUCTURE = 7


@dataclass(frozen=True)
class Parameter:
    kind: Kind
    size: int


@dataclass(frozen=True)
class Launch:
    kernel: int
    grid: Extent
    block: Extent
    shared_bytes: int
    # What the kernel has been allowed beyond the default.
    max_shared_bytes: int | None
    is_cooperative: bool


class _Dim3(ctypes.Structure):
    _fields_ = (("x", c_uint32), ("y", c_uint32), ("z", c_uint32))


class Runtime:
    """This process's device. Modules and kernels are the library's pointers, as numbers."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(str(runtime_library()))
        self._library.lw_cuda_add_module.restype = self._library.lw_cuda_kernel.restype = c_void_p
        self._library.cudaGetErrorName.restype = c_char_p
        self._buffers: list[int] = []

    def add_module(self, code: bytes) -> int:
        return int(self._library.lw_cuda_add_module(code, c_size_t(len(code))))

    def kernels(self, module: int) -> dict[str, int]:
        """A module's kernels, by their symbols."""
        found: dict[str, int] = {}
        while kernel := self._library.lw_cuda_kernel(c_void_p(module), c_size_t(len(found))):
            found[ctypes.string_at(kernel).decode()] = kernel
        return found

    def parameters(self, kernel: int) -> Iterator[Parameter]:
        kind, size = c_uint32(), c_uint32()
        for index in count():
            self._call("lw_cuda_parameter", c_void_p(kernel), c_size_t(index), byref(kind), byref(size))
            if not kind.value:
                return
            yield Parameter(Kind(kind.value), size.value)

    def symbol(self, module: int, name: str) -> tuple[int, int]:
        """The address and size of a function or variable, or zeros."""
        address, size = c_uint32(), c_uint32()
        self._call("lw_cuda_symbol", c_void_p(module), name.encode(), byref(address), byref(size))
        return address.value, size.value

    def allocate(self, size: int) -> int:
        """A buffer that lasts until `release`."""
        address = c_void_p()
        self._call("cudaMalloc", byref(address), c_size_t(max(size, 1)))
        self._buffers.append(address.value or 0)
        return self._buffers[-1]

    def release(self) -> None:
        while self._buffers:
            self._call("cudaFree", c_void_p(self._buffers.pop()))

    def copy_to_device(self, device: int, host: int, size: int) -> None:
        self._call("cudaMemcpy", c_void_p(device), c_void_p(host), c_size_t(size), TO_DEVICE)

    def copy_to_host(self, host: int, device: int, size: int) -> None:
        self._call("cudaMemcpy", c_void_p(host), c_void_p(device), c_size_t(size), TO_HOST)

    def run(self, launch: Launch, arguments: Sequence[bytes]) -> None:
        """Launches a kernel, and waits for it."""
        kernel = c_void_p(launch.kernel)
        if launch.max_shared_bytes is not None:
            self._call("cudaFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_ATTRIBUTE, launch.max_shared_bytes)
        # What the kernel prints goes straight to the descriptor, and must follow what Python has printed.
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()
        function = "cudaLaunchCooperativeKernel" if launch.is_cooperative else "cudaLaunchKernel"
        shape, pointers = (_Dim3(*launch.grid), _Dim3(*launch.block)), (c_char_p * len(arguments))(*arguments)
        self._call(function, kernel, *shape, pointers, c_size_t(launch.shared_bytes), None)
        self.wait()

    def wait(self) -> None:
        """Unlike `cudaDeviceSynchronize`, this lets Ctrl-C through."""
        while (status := self._library.lw_cuda_wait()) == NOT_READY:
            pass
        self._check(status)

    def _call(self, function: str, *arguments: object) -> None:
        self._check(getattr(self._library, function)(*arguments))

    def _check(self, status: int) -> None:
        if status == 0:
            return
        complaint = ctypes.create_string_buffer(COMPLAINT_BYTES)
        self._library.lw_cuda_take_complaint(complaint, c_size_t(COMPLAINT_BYTES))
        message = (complaint.value or self._library.cudaGetErrorName(status)).decode(errors="replace")
        if status not in FAULTS:
            raise CudaError(message, status)
        # A fault sticks until the device is reset, which frees every buffer.
        self._buffers.clear()
        self._library.cudaDeviceReset()
        raise KernelFault(message, status)


@cache
def _runtime() -> Runtime:
    return Runtime()


@contextmanager
def device() -> Iterator[Runtime]:
    """The idle device, for this thread alone."""
    with _turn:
        runtime = _runtime()
        # A launch that Ctrl-C interrupted may have left its kernel running, and its buffers.
        runtime.wait()
        runtime.release()
        yield runtime
        runtime.release()
