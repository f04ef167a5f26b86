"""The driver: it carries out the calls that the host's runtime, `lanewise.h`, sends over a socket."""

import os
import socket
import struct

from device import Device, Fault, Launch

HELLO, LOAD, UNLOAD, ALLOC, FREE, COPY_IN, COPY_OUT, LAUNCH, SYNC = range(9)
SUCCESS, REFUSED, KERNEL_FAULT = 0, 3, 4
HEADER = struct.Struct("4I")  # The operation, its subject, an amount, and the length of the payload.


def reply(status: int, value: int = 0, payload: bytes = b"") -> bytes:
    return struct.pack("3I", status, value, len(payload)) + payload


class Driver:
    def __init__(self, device: Device, listener: socket.socket) -> None:
        self._device, self._listener = device, listener
        self._host: socket.socket | None = None
        self._inbox = b""
        self._withheld = b""  # The reply to a load or an unload, until the server has heard of it.

    def sources(self) -> list[socket.socket]:
        return [self._host or self._listener]

    def is_idle(self) -> bool:
        """Whether no whole call waits. The debugger may stop the host halfway through sending one."""
        return len(self._inbox) < HEADER.size or len(self._inbox) < HEADER.size + HEADER.unpack_from(self._inbox)[3]

    def serve(self, ready: list[object]) -> bool:
        """Carries out a call if it can. Says whether that changed the modules: then `finish_load` must follow."""
        if self._listener in ready:
            self._host = self._listener.accept()[0]
        elif self._host and self._host in ready:
            try:
                self._inbox += self._host.recv(1 << 16) or self._hang_up()
            except ConnectionError:
                self._hang_up()
        if self.is_idle():
            return False
        operation, subject, amount, _ = HEADER.unpack_from(self._inbox)
        waits = operation not in (HELLO, LOAD, ALLOC, LAUNCH)
        if waits and not self._device.is_idle():
            return False
        payload, self._inbox, before = self._inbox[HEADER.size :], b"", len(self._device.modules)
        try:
            if waits and self._device.fault:
                self._withheld, self._device.fault = reply(KERNEL_FAULT, 0, self._device.fault.encode()), ""
            else:
                self._withheld = self._perform(operation, subject, amount, payload)
        except (Fault, OSError, LookupError, ValueError, struct.error) as error:
            self._withheld = reply(REFUSED, 0, f"the device refuses: {error.args[-1]}".encode())
        if len(self._device.modules) != before:
            return True
        self.finish_load()
        return False

    def finish_load(self) -> None:
        try:
            if self._host:
                self._host.sendall(self._withheld)
        except ConnectionError:
            self._hang_up()

    def close(self) -> None:
        self._listener.close()
        self._hang_up()

    def _hang_up(self) -> bytes:
        if self._host:
            self._host.close()
        self._host = None
        return b""

    def _perform(self, operation: int, subject: int, amount: int, payload: bytes) -> bytes:
        device = self._device
        if operation == LOAD:
            return reply(SUCCESS, device.load_module(os.fsdecode(payload)))
        if operation == ALLOC:
            return reply(SUCCESS, device.allocate(amount))
        if operation == COPY_OUT:
            size = min(amount, 1 << 16)
            return reply(SUCCESS, 0, device.load(subject, size).to_bytes(size, "little"))
        if operation == UNLOAD:
            device.unload_module(subject)
        elif operation == COPY_IN:
            device.write(subject, payload)
        elif operation == LAUNCH:
            # The grid, the block, a kind and a value for each argument, and the kernel's name.
            words = struct.unpack_from(f"{6 + 2 * amount}I", payload)
            if words[1:3] + words[4:6] != (1, 1, 1, 1) or words[0] == 0 or not 0 < words[3] <= 1024 or amount > 8:
                raise ValueError("a launch has one dimension, up to 1,024 threads a block, and up to 8 arguments")
            name, symbols = payload[4 * len(words) :].decode(), device.modules[subject].symbols
            if name not in symbols:
                raise ValueError(f'there is no extern "C" kernel {name}')
            device.launches.append(Launch(symbols[name], list(words[7::2]), words[0], words[3]))
        return reply(SUCCESS)
