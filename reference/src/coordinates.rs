//! `threadIdx`, `blockIdx`, `blockDim` and `gridDim`, as registers and as memory that only a debugger sees.
//!
//! Debug info cannot name the registers: GDB misreads them, and LLDB loses them in outer frames. So
//! `runtime/device/coordinates.S` uses the stack pointer to find the lane's row in a table below the global space.

use lanewise_simulator::limits::STACK_BYTES;
use lanewise_simulator::{Device, LaneId, Register, Space};

use crate::registers;
use crate::view::View;

const ROW_BYTES: u32 = 64;
const STACK_POINTER: Register = Register::X(2);

/// Fills `buffer` as far as the table goes, and returns how far that was.
pub(crate) fn read(view: &View, address: u32, buffer: &mut [u8]) -> usize {
    // After a stack overflow the pointer leads to another lane's row, and no answer is better than that one.
    if view.stop.focus.is_some_and(|lane| has_left_its_stack(&view.device, lane)) {
        return 0;
    }
    let rows = (address / ROW_BYTES..).map_while(|number| row(&view.device, number));
    let bytes = rows.flatten().skip((address % ROW_BYTES) as usize);
    buffer.iter_mut().zip(bytes).map(|(place, byte)| *place = byte).count()
}

fn row(device: &Device, number: u32) -> Option<Vec<u8>> {
    let kernel = device.current_kernel()?;
    let lane = device.blocks().iter().find_map(|block| {
        let first = LaneId { block: block.index, thread: 0 };
        let thread = number.checked_sub(row_number(device, first)?)?;
        (u64::from(thread) < kernel.block.count()).then_some(LaneId { thread, ..first })
    })?;
    let words = registers::coordinates(kernel, lane);
    let mut row: Vec<_> = words.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    row.resize(ROW_BYTES as usize, 0);
    Some(row)
}

fn row_number(device: &Device, lane: LaneId) -> Option<u32> {
    Some(device.to_flat(Space::Private, Some(lane), 0).ok()?.0 / STACK_BYTES)
}

fn has_left_its_stack(device: &Device, lane: LaneId) -> bool {
    let pointer = device.read_register(lane, STACK_POINTER);
    pointer.ok().map(|it| it.wrapping_sub(1) / STACK_BYTES) != row_number(device, lane)
}
