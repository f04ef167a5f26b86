//! The GPU's flat addresses, which are a debugger's default address space.

use lanewise_simulator::FlatAddress;

use super::gpu::Gpu;
use crate::process::{Error, Memory, Result};

const LLDB_CACHE_LINE: u32 = 512;

impl Gpu {
    /// Reads flat addresses as a lane of `block` would, and returns how many bytes there were.
    pub(super) fn peek(&self, block: Option<u64>, address: u32, buffer: &mut [u8]) -> usize {
        let read = self.device.read_memory(block, FlatAddress(address), buffer);
        read.unwrap_or_else(|_| self.read_coordinates(address, buffer))
    }
}

pub(super) fn narrow(address: u64) -> Result<u32> {
    address.try_into().map_err(|_| Error::BadAddress(address))
}

impl Memory for Gpu {
    /// LLDB reads whole cache lines, and fails a variable whose line is cut short. So a mapping's last line ends in zeros.
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        let read = |address, buffer: &mut _| self.peek(self.focus_block(), address, buffer);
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

    fn write_memory(&mut self, address: u64, data: &[u8]) -> Result<()> {
        self.device.write_memory(self.focus_block(), FlatAddress(narrow(address)?), data)?;
        self.control.forget_fault();
        Ok(())
    }
}
