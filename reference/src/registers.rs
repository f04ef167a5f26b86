//! A lane's registers as a debugger sees them: x0 to x31, pc, f0 to f31, then its coordinates.

use lanewise_plugin::process::{ByteOrder, Description, Encoding, Register, Role};
use lanewise_simulator::{Dim3, KernelInfo, LaneId, Register as Machine};

const INTEGER_NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "fp", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6",
];
const FLOAT_NAMES: [&str; 32] = [
    "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2",
    "fa3", "fa4", "fa5", "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9",
    "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
];
pub(crate) const COORDINATE_NAMES: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];

/// The ABI gives the pc no DWARF number; this is LLDB's own. Told of it, LLDB unwinds the innermost frame
/// by the compiler's call frame information, and not by emulation, which release 22 gets wrong.
const LLDB_PC: u32 = 11451;
const DWARF_F0: u32 = 32;
/// DWARF's number for the CSR of `threadIdx.x`. Each vector takes four CSRs.
const DWARF_COORDINATES: u32 = 4096 + 0xcc0;

/// The bits in the device's registers and pointers. A debugger is told before any module loads, so it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Bits32 = 32,
    Bits64 = 64,
}

impl Width {
    pub(crate) fn new(is_64_bit: bool) -> Self {
        if is_64_bit { Self::Bits64 } else { Self::Bits32 }
    }
}

impl std::fmt::Display for Width {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}-bit", *self as u8)
    }
}

/// Where a register's value comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Machine(Machine),
    /// One axis of one of [`COORDINATE_NAMES`]. It cannot be written.
    Coordinate {
        vector: usize,
        axis: usize,
    },
}

pub(crate) fn source(number: usize) -> Option<Source> {
    Some(match number {
        0..32 => Source::Machine(Machine::X(number as u8)),
        32 => Source::Machine(Machine::Pc),
        33..65 => Source::Machine(Machine::F(number as u8 - 33)),
        65..77 => Source::Coordinate { vector: (number - 65) / 3, axis: (number - 65) % 3 },
        _ => return None,
    })
}

/// A lane's values of [`COORDINATE_NAMES`].
pub(crate) fn coordinates(kernel: &KernelInfo, lane: LaneId) -> [[u32; 3]; 4] {
    let (grid, block) = (kernel.grid, kernel.block);
    [block.coordinates(lane.thread.into()), grid.coordinates(lane.block), block, grid]
        .map(|Dim3 { x, y, z }| [x, y, z])
}

pub(crate) fn describe(width: Width) -> Description {
    let bits = width as usize;
    Description {
        triple: format!("riscv{bits}-unknown-unknown-elf"),
        architecture: format!("riscv:rv{bits}"),
        byte_order: ByteOrder::Little,
        pointer_size: bits / 8,
        registers: (0..).map_while(source).map(|source| register(source, bits / 8)).collect(),
    }
}

fn register(source: Source, size: usize) -> Register {
    const CPU: &str = "org.gnu.gdb.riscv.cpu";
    let (group, mut register) = match source {
        Source::Machine(Machine::Pc) => {
            ("general", Register::new(CPU, "pc", size).role(Role::Pc).dwarf(LLDB_PC))
        }
        Source::Machine(Machine::X(index)) => {
            let mut register =
                Register::new(CPU, INTEGER_NAMES[usize::from(index)], size).dwarf(index.into());
            register.alias = Some(format!("x{index}"));
            register.role = match index {
                1 => Some(Role::Ra),
                2 => Some(Role::Sp),
                8 => Some(Role::Fp),
                10..=17 => Some(Role::Argument(index - 9)),
                _ => None,
            };
            ("general", register)
        }
        Source::Machine(Machine::F(index)) => {
            let name = FLOAT_NAMES[usize::from(index)];
            let mut register = Register::new("org.gnu.gdb.riscv.fpu", name, size)
                .dwarf(DWARF_F0 + u32::from(index));
            register.alias = Some(format!("f{index}"));
            register.encoding = Encoding::Float;
            register.gdb_type = Some(if size == 4 { "ieee_single" } else { "ieee_double" }.into());
            ("float", register)
        }
        Source::Coordinate { vector, axis } => {
            let name = format!("{}_{}", COORDINATE_NAMES[vector], ["x", "y", "z"][axis]);
            (
                "coordinates",
                Register::new("org.gnu.gdb.riscv.csr", &name, size)
                    .dwarf(DWARF_COORDINATES + (vector * 4 + axis) as u32),
            )
        }
    };
    register.group = Some(group.into());
    register
}
