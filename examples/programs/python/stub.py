"""A plain GDB stub for the device. The server adds all that LLDB needs beyond it."""

import re
import socket
import struct

from device import IDLE_PC, Core, Device, Fault

NAMES = "zero ra sp gp tp t0 t1 t2 fp s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6 pc"
REGISTERS = "".join(f'<reg name="{name}" bitsize="32"/>' for name in NAMES.split())
TARGET_XML = f'<target><architecture>riscv:rv32</architecture><feature name="cpu">{REGISTERS}</feature></target>'
SIGINT, SIGTRAP = 2, 5
SLICE = 500  # Instructions that a core runs before the next one, and the sockets, get a turn.


class Stub:
    def __init__(self, device: Device, connection: socket.socket) -> None:
        self.connection, self.is_open, self.is_running = connection, True, False
        self._device, self._inbox, self._is_detached = device, b"", False
        self._breakpoints: set[int] = set()
        self._selected, self._stepping = 1, 0
        self._fault = ""

    def serve(self) -> None:
        """Answers what the server has sent."""
        try:
            received = self.connection.recv(1 << 16)
            self._inbox, self.is_open = self._inbox + received, bool(received)
            while found := re.search(rb"\x03|\$([^#]*)#..", self._inbox):
                self._inbox = self._inbox[found.end() :]
                if found[1] is not None:
                    self.connection.sendall(b"+")
                    self._send(self._answer(found[1].decode()))
                elif self.is_running:
                    self._stop(SIGINT)
        except ConnectionError:
            self.is_open = False

    def run(self) -> None:
        """Gives one core a turn. A core that is stepped is the first in line."""
        device = self._device
        if not self.is_running or not (core := device.next_core()):
            return
        try:
            for _ in range(SLICE):
                if core.pc in self._breakpoints:
                    return self._stop(SIGTRAP, core)
                device.execute(core)
                if core.id == self._stepping:
                    return self._stop(SIGTRAP, core if core.pc else None)
                if core.at_barrier or not core.pc:
                    return
            device.cores.sort(key=lambda it: it is core)
        except Fault as fault:
            signal, self._fault = fault.args
            if self._is_detached:
                return device.abandon(self._fault)
            self._stop(signal, core, f"reason:exception;description:{self._fault.encode().hex()};")

    def _threads(self) -> list[Core]:
        """A debugger needs a thread even when the device is idle."""
        return self._device.cores or [Core(1, "idle", IDLE_PC, [0] * 32, [])]

    def _thread(self, number: int) -> Core:
        return {core.id: core for core in self._threads()}[number]

    def _stop(self, signal: int, core: Core | None = None, keys: str = "") -> None:
        self.is_running, self._selected = False, (core or self._threads()[0]).id
        self._send(f"T{signal:02x}thread:{self._selected:x};{keys}")

    def _resume(self, actions: str) -> None:
        """Every core may move, but the one that is stepped or named goes first."""
        if self._fault:
            self._device.abandon(self._fault)
        named = re.search(r";[sS]\w*:(\w+)", actions) or re.search(r":(\w+)", actions)
        first = int(named[1], 16) if named else self._selected
        self._device.cores.sort(key=lambda core: core.id != first)
        self.is_running, self._fault = True, ""
        self._stepping = first if ";s" in actions.lower() else 0
        if self._stepping and not self._device.cores:
            self._stop(SIGTRAP)

    def _send(self, payload: str | None) -> None:
        if payload is not None:
            self.connection.sendall(f"${payload}#{sum(payload.encode()) % 256:02x}".encode())

    def _answer(self, packet: str) -> str | None:
        """The reply, unless that is a stop still to come."""
        try:
            match re.split(r"[:,=]", re.sub(r"^(Hg|vCont|[mMP])", r"\1:", packet)):
                case ["qSupported", *_]:
                    return "PacketSize=4000;qXfer:features:read+"
                case ["qXfer", "features", "read", "target.xml", offset, length]:
                    piece = TARGET_XML[int(offset, 16) :][: int(length, 16)]
                    return f"m{piece}" if piece else "l"
                case ["?"]:
                    return "T02thread:1;"
                case ["qfThreadInfo"]:
                    return "m" + ",".join(f"{core.id:x}" for core in self._threads())
                case ["qsThreadInfo"]:
                    return "l"
                case ["qThreadExtraInfo", thread]:
                    return self._thread(int(thread, 16)).name.encode().hex()
                case ["Hg", thread]:
                    self._selected = self._thread(int(thread, 16)).id
                case ["g"]:
                    core = self._thread(self._selected)
                    return struct.pack("<33I", *core.x, core.pc).hex()
                case ["P", number, digits] if int(number, 16) > 0:
                    core = self._thread(self._selected)
                    values = [*core.x, core.pc]
                    values[int(number, 16)] = int.from_bytes(bytes.fromhex(digits), "little")
                    *core.x, core.pc = values
                case ["m", address, length]:
                    return self._device.read(int(address, 16), int(length, 16)).hex() or "E14"
                case ["M", address, _, digits]:
                    self._device.write(int(address, 16), bytes.fromhex(digits))
                case ["Z0", address, _]:
                    self._breakpoints.add(int(address, 16))
                case ["z0", address, _]:
                    self._breakpoints.discard(int(address, 16))
                case ["vCont", "?"]:
                    return "vCont;c;C;s;S"
                case ["vCont", *_]:
                    self._resume(packet)
                    return None
                case ["D"]:
                    self._is_detached = True
                    self._resume("")
                case ["k"]:
                    self.is_open = False
                    return None
                case _:
                    return ""
            return "OK"
        except (Fault, LookupError):
            return "E01"
