//! A block of the device's heap.

/// What `malloc` has given out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    pub(crate) start: u32,
    pub(crate) bytes: u32,
    /// The call of `malloc`.
    pub(crate) pc: u32,
    pub(crate) is_freed: bool,
}

impl Chunk {
    pub(crate) fn end(&self) -> u32 {
        self.start.saturating_add(self.bytes)
    }
}
