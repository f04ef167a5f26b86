//! The GPU's memory: flat addresses, which are a debugger's default address space, and the three named spaces.

use lanewise_plugin::process::{Error, Result};
use lanewise_simulator::{FlatAddress, Space};

use crate::coordinates;
use crate::view::View;

/// The spaces by name, numbered from 1. Space 0 is the flat one that pointers use.
pub(crate) const SPACES: [(&str, Space); 3] =
    [("global", Space::Global), ("shared", Space::Shared), ("private", Space::Private)];

const LLDB_CACHE_LINE: u32 = 512;

/// An address in the device's 32 bits.
pub(crate) fn narrow(address: u64) -> Result<u32> {
    address.try_into().map_err(|_| Error::BadAddress(address))
}

/// Reads flat addresses as a lane of `block` would, and returns how many bytes there were.
pub(crate) fn peek(view: &View, block: Option<u64>, address: u32, buffer: &mut [u8]) -> usize {
    let read = view.device.read_memory(block, FlatAddress(address), buffer);
    read.unwrap_or_else(|_| coordinates::read(view, address, buffer))
}

/// LLDB reads whole cache lines, and fails a variable whose line is cut short. So a mapping's last line ends in zeros.
pub(crate) fn read_for_debugger(view: &View, address: u64, buffer: &mut [u8]) -> Result<usize> {
    let read = |address, buffer: &mut _| peek(view, view.focus_block(), address, buffer);
    let start = narrow(address)?;
    let length = read(start, buffer);
    let end = start.saturating_add(length as u32);
    let padding = match end % LLDB_CACHE_LINE {
        used @ 1.. if read(end - used, &mut [0]) > 0 => {
            (buffer.len() - length).min((LLDB_CACHE_LINE - used) as usize)
        }
        _ => 0,
    };
    buffer[length..length + padding].fill(0);
    if length + padding == 0 && !buffer.is_empty() {
        Err(Error::BadAddress(address))
    } else {
        Ok(length + padding)
    }
}
