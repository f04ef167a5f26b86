"""The device: RV32IM cores that run a kernel one block at a time, with a core for each thread."""

import struct
from collections import deque
from dataclasses import dataclass
from pathlib import Path

PAGE, MASK = 4096, 0xFFFF_FFFF
IDLE_PC, STACKS, STACK_BYTES = 0x7000_0000, 0x8000_0000, 0x4000
SIGILL, SIGABRT, SIGSEGV = 4, 6, 11


class Fault(Exception):
    """Its arguments are a signal and a sentence."""


@dataclass
class Module:
    path: str
    slide: int
    size: int
    symbols: dict[str, int]


@dataclass
class Core:
    id: int
    name: str
    pc: int
    x: list[int]
    coordinates: list[int]  # threadIdx, blockIdx, blockDim and gridDim, along x
    at_barrier: bool = False


@dataclass
class Launch:
    entry: int
    arguments: list[int]
    blocks: int
    threads: int
    next_block: int = 0


def signed(value: int, bits: int = 32) -> int:
    return (value & (1 << bits) - 1) - ((value >> bits - 1 & 1) << bits)


def arithmetic(funct3: int, is_variant: bool, a: int, b: int) -> int:
    add, right = a - b if is_variant else a + b, (signed(a) if is_variant else a) >> (b & 31)
    return [add, a << (b & 31), signed(a) < signed(b), a < b & MASK, a ^ b, right, a | b, a & b][funct3]


def multiply(funct3: int, a: int, b: int) -> int:
    if funct3 < 4:
        return [a * b, signed(a) * signed(b) >> 32, signed(a) * b >> 32, a * b >> 32][funct3]
    a, b = (a, b) if funct3 & 1 else (signed(a), signed(b))
    quotient = int(a / b) if b else -1
    return a - quotient * b if funct3 & 2 else quotient


class Device:
    def __init__(self) -> None:
        self.pages: dict[int, bytearray] = {}
        self.modules: dict[int, Module] = {}
        self.launches: deque[Launch] = deque()
        self.cores: list[Core] = []
        self.fault = ""  # Why the last kernel was abandoned, until the host has heard.
        self._next_address, self._next_core = 0x1000_0000, 2
        self.map(IDLE_PC, PAGE)
        self.write(IDLE_PC, struct.pack("<I", 0x6F) * (PAGE // 4))  # Jumps to itself.

    def map(self, address: int, size: int) -> None:
        self.pages.update({page: bytearray(PAGE) for page in range(address // PAGE, -(-(address + size) // PAGE))})

    def read(self, address: int, size: int) -> bytes:
        """As much as is mapped."""
        page, offset = self.pages.get(address // PAGE), address % PAGE
        piece = bytes(page[offset : offset + size]) if page else b""
        return piece + self.read(address + len(piece), size - len(piece)) if 0 < len(piece) < size else piece

    def write(self, address: int, data: bytes) -> None:
        if len(self.read(address, len(data))) < len(data):
            raise Fault(SIGSEGV, f"cannot write {len(data)} bytes at {address:#x}")
        for at, byte in enumerate(data, address):
            self.pages[at // PAGE][at % PAGE] = byte

    def load(self, address: int, size: int) -> int:
        if len(data := self.read(address, size)) < size:
            raise Fault(SIGSEGV, f"cannot read {size} bytes at {address:#x}")
        return int.from_bytes(data, "little")

    def allocate(self, size: int) -> int:
        """Addresses are never used again, and an unmapped page follows each allocation."""
        address = self._next_address
        if address + size >= IDLE_PC - PAGE:
            raise ValueError("the device is out of memory")
        self._next_address += (size // PAGE + 2) * PAGE
        self.map(address, size)
        return address

    def load_module(self, path: str) -> int:
        """Loads a position-independent ELF32 file. Its number is its slide."""
        elf = Path(path).read_bytes()
        segments_at, sections_at, segment_count, section_count = struct.unpack_from("<28xII8xH2xH", elf)
        segments = [it for it in struct.iter_unpack("<8I", elf[segments_at:][: 32 * segment_count]) if it[0] == 1]
        sections = list(struct.iter_unpack("<10I", elf[sections_at:][: 40 * section_count]))
        size = max(address + memory_size for _, _, address, _, _, memory_size, _, _ in segments)
        module = Module(path, self.allocate(size), size, {})
        for _, offset, address, _, file_size, *_ in segments:
            self.write(module.slide + address, elf[offset : offset + file_size])
        for _, kind, _, _, offset, length, link, *_ in sections:
            if kind == 2:  # Symbols
                for name, value in struct.iter_unpack("<II8x", elf[offset : offset + length]):
                    start = sections[link][4] + name
                    module.symbols[elf[start : elf.index(0, start)].decode()] = module.slide + value
            elif kind == 4:  # Relocations, all of them relative
                for place, addend in struct.iter_unpack("<I4xi", elf[offset : offset + length]):
                    self.write(module.slide + place, struct.pack("<I", module.slide + addend))
        self.modules[module.slide] = module
        return module.slide

    def unload_module(self, number: int) -> None:
        module = self.modules.pop(number)
        for address in range(module.slide, module.slide + module.size, PAGE):
            del self.pages[address // PAGE]

    def is_idle(self) -> bool:
        return not self.cores and not self.launches

    def abandon(self, reason: str) -> None:
        self.cores.clear()
        self.launches.clear()
        self.fault = reason

    def next_core(self) -> Core | None:
        """The first core that can run, once any barrier has opened and the next block has started."""
        if not self.cores and self.launches:
            self._start_block(self.launches[0])
        if all(core.at_barrier for core in self.cores):
            for core in self.cores:
                core.at_barrier = False
        return next((core for core in self.cores if not core.at_barrier), None)

    def _start_block(self, launch: Launch) -> None:
        for thread in range(launch.threads):
            x, stack = [0] * 32, STACKS + 2 * STACK_BYTES * thread
            self.map(stack, STACK_BYTES)
            x[2], x[10 : 10 + len(launch.arguments)] = stack + STACK_BYTES, launch.arguments
            name = f"block {launch.next_block} thread {thread}"
            coordinates = [thread, launch.next_block, launch.threads, launch.blocks]
            self.cores.append(Core(self._next_core + thread, name, launch.entry, x, coordinates))
        self._next_core += launch.threads
        launch.next_block += 1
        if launch.next_block == launch.blocks:
            self.launches.popleft()

    def execute(self, core: Core) -> None:
        """Runs one instruction. One that faults has no effect."""
        word = self.load(core.pc, 4)
        opcode, rd, funct3, funct7 = word & 127, word >> 7 & 31, word >> 12 & 7, word >> 25
        a, b, immediate = core.x[word >> 15 & 31], core.x[word >> 20 & 31], signed(word >> 20, 12)
        result, pc, size = None, core.pc + 4, 1 << (funct3 & 3)
        match opcode:
            case 0x37 | 0x17:  # lui, auipc
                result = (word & ~0xFFF) + (core.pc if opcode == 0x17 else 0)
            case 0x6F:  # jal
                offset = word >> 31 << 20 | word & 0xFF000 | word >> 9 & 0x800 | word >> 20 & 0x7FE
                result, pc = pc, core.pc + signed(offset, 21)
            case 0x67:  # jalr
                result, pc = pc, a + immediate & ~1
            case 0x63:  # branches
                offset = word >> 31 << 12 | word << 4 & 0x800 | word >> 20 & 0x7E0 | word >> 7 & 0x1E
                if [a == b, False, signed(a) < signed(b), a < b][funct3 >> 1] != funct3 & 1:
                    pc = core.pc + signed(offset, 13)
            case 0x03:  # loads
                value = self.load(a + immediate & MASK, size)
                result = value if funct3 & 4 else signed(value, 8 * size)
            case 0x23:  # stores
                self.write(a + (immediate & ~31 | rd) & MASK, b.to_bytes(4, "little")[:size])
            case 0x13:
                result = arithmetic(funct3, funct3 == 5 and funct7 == 32, a, immediate)
            case 0x33:
                result = multiply(funct3, a, b) if funct7 == 1 else arithmetic(funct3, funct7 == 32, a, b)
            case 0x73 if funct3 == 2 and word >> 24 == 0xCC:  # A coordinate. Grids here have only an x.
                vector, axis = divmod(word >> 20 & 15, 4)
                result = vector // 2 if axis else core.coordinates[vector]
            case 0x73 if word == 0x0010_0073:
                raise Fault(SIGABRT, "the kernel has trapped")
            case 0x0B if (funct3, funct7, rd) == (0, 1, 0):
                core.at_barrier = True
            case _:
                raise Fault(SIGILL, f"this device lacks the instruction {word:#010x}")
        if result is not None and rd:
            core.x[rd] = result & MASK
        core.pc = pc & MASK
        if core.pc == 0:  # The kernel has returned.
            self.cores.remove(core)
