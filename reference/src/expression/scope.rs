//! Where an expression is evaluated.

use lanewise_plugin::process::{Error, Result};
use lanewise_simulator::LaneId;

use crate::memory;
use crate::view::View;

/// One lane's view of the device.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) view: &'a View,
    pub(crate) lane: LaneId,
}

impl Scope<'_> {
    /// A little-endian number of up to eight bytes.
    pub(super) fn read(self, address: u64, length: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        let wanted = &mut bytes[..length.min(8)];
        let read = memory::peek(self.view, Some(self.lane.block), memory::narrow(address)?, wanted);
        if read == length { Ok(u64::from_le_bytes(bytes)) } else { Err(Error::BadAddress(address)) }
    }

    pub(super) fn register(self, number: usize) -> Result<u64> {
        self.view.register(Some(self.lane), number)
    }
}
