//! Which bits of a value are undefined, and why.

/// What made a value undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// A read of memory that nothing had written.
    Memory,
    /// A variable without an initialiser, which optimised code keeps in a register.
    Variable,
    /// A shuffle from a lane that took no part.
    Shuffle,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub(crate) source: Source,
    pub(crate) pc: u32,
    /// The address that was read, or the lane that was shuffled from.
    pub(crate) address: u32,
    pub(crate) size: u8,
    /// The value has been through arithmetic, and so is no mere copy.
    pub(super) is_computed: bool,
    /// How far it has been shifted in all. Copying and masking leave that at whole bytes.
    pub(super) shift: u8,
}

impl Origin {
    pub(super) fn new(source: Source, pc: u32, address: u32, size: u32) -> Self {
        let is_computed = source == Source::Shuffle;
        Self { source, pc, address, size: size as u8, is_computed, shift: 0 }
    }

    pub(super) fn is_copy(self) -> bool {
        !self.is_computed && self.shift.is_multiple_of(8)
    }
}

/// A value with at least one undefined bit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Taint {
    pub(super) bits: u64,
    pub(super) origin: Origin,
}

impl Taint {
    pub(super) fn with_bits(self, bits: u64) -> Option<Self> {
        (bits != 0).then_some(Self { bits, ..self })
    }

    pub(super) fn computed(self) -> Self {
        Self { origin: Origin { is_computed: true, ..self.origin }, ..self }
    }
}

/// The undefined bits of a word of memory.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Word {
    pub(super) bits: u32,
    /// `None` if they have never been written, and not copied here.
    pub(super) origin: Option<Origin>,
}

/// The bits of its word that an access covers.
pub(super) fn field(address: u32, size: u32) -> u32 {
    (u32::MAX >> (32 - 8 * size.min(4))).wrapping_shl(8 * (address % 4))
}
