//! The hardware: one big-endian core with 64-bit registers, which sums the squares of its samples over and over.
//!
//! It borrows a few encodings from MIPS64, so that LLDB accepts its triple. It has no delay slots.

use std::ops::Range;

pub(crate) const SAMPLES: usize = 8;
/// The general registers come first.
pub(crate) const PC: usize = 32;
const MEMORY_BYTES: usize = 0x4000;
const CODE: usize = 0x1000;
const DATA: usize = 0x2000;

const FIRMWARE: [u32; 9] = [
    0x6402_0000, // start: daddiu r2, r0, 0
    0x6404_2000, //        daddiu r4, r0, DATA
    0x6405_2040, //        daddiu r5, r0, DATA + 8 * SAMPLES
    0xdc83_0000, // next:  ld     r3, 0(r4)
    0x7063_1802, //        mul    r3, r3, r3
    0x0043_102d, //        daddu  r2, r2, r3
    0x6484_0008, //        daddiu r4, r4, 8
    0x1485_fffb, //        bne    r4, r5, next
    0x0800_0400, //        j      start
];

pub(crate) struct Machine {
    pub(crate) registers: [u64; PC + 1],
    pub(crate) memory: Vec<u8>,
}

pub(crate) enum Fault {
    Address(u64),
    Instruction(u32),
}

impl Machine {
    pub(crate) fn new(samples: [u64; SAMPLES]) -> Self {
        let mut machine = Self { registers: [0; _], memory: vec![0; MEMORY_BYTES] };
        machine.memory[CODE..][..4 * FIRMWARE.len()]
            .copy_from_slice(FIRMWARE.map(u32::to_be_bytes).as_flattened());
        machine.memory[DATA..][..8 * SAMPLES]
            .copy_from_slice(samples.map(u64::to_be_bytes).as_flattened());
        machine.registers[PC] = CODE as u64;
        machine
    }

    /// The part of a range that exists.
    pub(crate) fn clip(address: u64, length: usize) -> Range<usize> {
        let start = address.min(MEMORY_BYTES as u64) as usize;
        start..(start + length).min(MEMORY_BYTES)
    }

    /// Executes one instruction. A fault changes nothing.
    pub(crate) fn step(&mut self) -> Result<(), Fault> {
        let pc = self.registers[PC];
        let word = u32::from_be_bytes(self.load(pc)?);
        let [s, t, d] = [21, 16, 11].map(|shift| (word >> shift & 31) as usize);
        let (a, b, immediate) = (self.registers[s], self.registers[t], i64::from(word as i16));
        let mut next = pc + 4;
        match (word >> 26, word & 0x3f) {
            (0x00, 0x2d) => self.registers[d] = a.wrapping_add(b),
            (0x1c, 0x02) => self.registers[d] = a.wrapping_mul(b),
            (0x19, _) => self.registers[t] = a.wrapping_add_signed(immediate),
            (0x37, _) => {
                self.registers[t] = u64::from_be_bytes(self.load(a.wrapping_add_signed(immediate))?)
            }
            (0x05, _) if a == b => {}
            (0x05, _) => next = next.wrapping_add_signed(4 * immediate),
            (0x02, _) => next = u64::from(word << 6 >> 4),
            _ => return Err(Fault::Instruction(word)),
        }
        (self.registers[0], self.registers[PC]) = (0, next);
        Ok(())
    }

    fn load<const N: usize>(&self, address: u64) -> Result<[u8; N], Fault> {
        self.memory[Self::clip(address, N)].try_into().map_err(|_| Fault::Address(address))
    }
}
