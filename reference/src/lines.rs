//! The line at which a lane waits.

use lanewise_simulator::{Device, FlatAddress, Location};

/// An instruction's opcode and `rd`, and their value in `j`.
const JUMP_MASK: u32 = 0xfff;
const JUMP: u32 = 0x06f;
/// The opcodes that only fill a register: loads, `addi` and its like, `auipc`, `lui`, and moves to a float register.
const SET_UP: [u32; 7] = [0x03, 0x07, 0x13, 0x1b, 0x17, 0x37, 0x53];
const OPCODE_MASK: u32 = 0x7f;
const MAX_SET_UP: u32 = 8;

/// Where the statement is that a lane at `pc` executes next.
///
/// Clang starts a branch's side by loading its constants, and gives that code no line. It then seems to be
/// on line 0, or on the last line of the other side, which lies just before it and ends in a jump.
pub(crate) fn next_statement(device: &Device, pc: FlatAddress) -> Location {
    let instruction = |address: u32| {
        let mut bytes = [0; 4];
        device
            .read_memory(None, FlatAddress(address), &mut bytes)
            .map_or(0, |_| u32::from_le_bytes(bytes))
    };
    let (here, before) = (device.locate(pc), pc.0.wrapping_sub(4));
    let is_inherited = instruction(before) & JUMP_MASK == JUMP
        && device.locate(FlatAddress(before)).line == here.line;
    if !is_inherited && here.line.is_some_and(|line| line != 0) {
        return here;
    }
    (0..MAX_SET_UP)
        .map(|count| pc.0.wrapping_add(4 * count))
        .take_while(|&address| SET_UP.contains(&(instruction(address) & OPCODE_MASK)))
        .map(|address| device.locate(FlatAddress(address + 4)))
        .find(|next| next.line != here.line)
        .unwrap_or(here)
}
