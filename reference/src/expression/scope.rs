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
    pub(super) fn read(self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        if memory::peek(self.view, Some(self.lane.block), memory::narrow(address)?, &mut bytes)
            == length
        {
            Ok(bytes)
        } else {
            Err(Error::BadAddress(address))
        }
    }
}
