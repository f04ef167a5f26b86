//! A warp's private memory.

use crate::limits::STACK_BYTES;
use crate::row::Row;

/// The lanes' stacks, interleaved word by word, so that a local variable is one [`Row`].
/// It grows downwards from the top as it is written, and reads as zero below that.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stack(Vec<Row>);

impl Stack {
    #[inline(always)]
    fn depth(offset: u32) -> usize {
        ((STACK_BYTES - 1 - offset) / 4) as usize
    }

    /// The words that hold the byte at `offset`.
    #[inline(always)]
    pub(crate) fn row(&self, offset: u32) -> &Row {
        self.0.get(Self::depth(offset)).unwrap_or(&Row::ZERO)
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, offset: u32) -> &mut Row {
        let depth = Self::depth(offset);
        if depth >= self.0.len() {
            self.grow(depth + 1);
        }
        &mut self.0[depth]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, rows: usize) {
        // Translated code cannot grow it, so it grows by more than one variable at a time.
        self.0.resize(rows.next_multiple_of(16), Row::ZERO);
    }

    pub(crate) fn byte(&self, lane: usize, offset: u32) -> u8 {
        self.row(offset)[lane].to_le_bytes()[offset as usize % 4]
    }

    pub(crate) fn write(&mut self, lane: usize, offset: u32, bytes: &[u8]) {
        for (offset, &byte) in (offset..).zip(bytes) {
            let word = &mut self.row_mut(offset)[lane];
            *word = insert_bytes(*word, byte.into(), offset, 1);
        }
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn rows(&self) -> &[Row] {
        &self.0
    }
}

/// Puts the low `size` bytes of `value` into the word that holds `offset`.
#[inline(always)]
pub(crate) fn insert_bytes(word: u32, value: u32, offset: u32, size: u32) -> u32 {
    let shift = offset % 4 * 8;
    let field = (u32::MAX >> (32 - 8 * size)) << shift;
    word & !field | value << shift & field
}
