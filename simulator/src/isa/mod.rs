//! The instruction set, decoded once when a module loads.

mod decode;
mod op;
mod order;
mod translations;

use decode::decode;
use op::index_from;
pub(crate) use op::{
    A0, Conversion, Directed, F0, Format, Kind, Op, RA, SINK, SP, SPECIAL_FUNCTIONS, TP, atomic,
    csr, rounding,
};
#[cfg(target_arch = "x86_64")]
pub(crate) use translations::Translation;
use translations::Translations;

/// A module's instructions.
#[derive(Debug)]
pub(crate) struct Code {
    pub(crate) is_64_bit: bool,
    base: u32,
    ops: Vec<Op>,
    /// Each instruction's own kind, whatever breakpoint covers it.
    kinds: Vec<Kind>,
    /// For parts of warps, and for whole ones.
    translations: [Translations; 2],
}

impl Code {
    /// Decodes `text`, which lies at `base`. `functions` are the addresses at which functions start.
    pub(crate) fn new(
        base: u32,
        text: &[u8],
        is_64_bit: bool,
        functions: impl Iterator<Item = u32>,
    ) -> Self {
        let words = text.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let mut ops: Vec<_> =
            (base..).step_by(4).zip(words).map(|(pc, word)| decode(word, pc, is_64_bit)).collect();
        order::assign_ranks(&mut ops, base, functions);
        let translations = [(); 2].map(|()| Translations::new(ops.len()));
        Self { is_64_bit, base, kinds: ops.iter().map(|op| op.kind).collect(), ops, translations }
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(crate) fn ops(&self) -> &[Op] {
        &self.ops
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(crate) fn translations(&self, for_whole_warps: bool) -> &Translations {
        &self.translations[usize::from(for_whole_warps)]
    }

    /// The position of the instruction at `pc`, which is out of range if there is none.
    #[inline(always)]
    pub(crate) fn index(&self, pc: u32) -> usize {
        index_from(self.base, pc)
    }

    #[inline(always)]
    pub(crate) fn op(&self, pc: u32) -> Option<&Op> {
        self.ops.get(self.index(pc))
    }

    /// The instruction at `pc` and all that follow it.
    #[inline(always)]
    pub(crate) fn ops_from(&self, pc: u32) -> &[Op] {
        self.ops.get(self.index(pc)..).unwrap_or_default()
    }

    /// The rank of a lane that goes from an instruction of rank `from` to `pc`.
    #[inline(always)]
    pub(crate) fn rank_after(&self, from: u32, pc: u32) -> u32 {
        self.op(pc).map_or(0, |op| if op.rank <= from { op.loop_rank } else { op.rank })
    }

    pub(crate) fn rank(&self, pc: u32) -> u32 {
        self.rank_after(0, pc)
    }

    pub(crate) fn kind_under_breakpoint(&self, pc: u32) -> Kind {
        self.kinds[self.index(pc)]
    }

    /// Does nothing if `pc` is not one of these instructions.
    pub(crate) fn set_breakpoint(&mut self, pc: u32, inserted: bool) {
        let index = self.index(pc);
        if let Some(op) = self.ops.get_mut(index) {
            op.kind = if inserted { Kind::Breakpoint } else { self.kinds[index] };
            self.translations.iter_mut().for_each(|translations| translations.forget(index));
        }
    }
}
