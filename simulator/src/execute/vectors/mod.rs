//! The host's vector instructions.
//!
//! Arithmetic is written once, as loops over a [`Row`](crate::row::Row) that the compiler vectorises.
//! It does badly where vectors meet masks and addresses, so those few operations are spelled out for AVX2.
//! The defaults here say what they mean, and are the portable path.

#[cfg(target_arch = "x86_64")]
mod avx2;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

#[cfg(target_arch = "x86_64")]
pub(super) use avx2::Avx2;

use crate::LaneMask;
use crate::memory::Words;
use crate::row::{LANES, Row};

/// Lanes in a host vector. Patterns are sought in each such chunk, so that the rows of a 2-D block count.
pub(super) const CHUNK: usize = 8;

/// The offsets at which an access of some size may start.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    first: u32,
    last: u32,
    size: u32,
}

impl Bounds {
    /// Gives `None` if the access cannot fit in `bytes`.
    #[inline(always)]
    pub(super) fn new(bytes: Range<u32>, size: u32) -> Option<Self> {
        Some(Self { first: bytes.start, last: bytes.end.checked_sub(size)?, size })
    }

    #[inline(always)]
    pub(super) fn admit(self, offset: u32) -> bool {
        (self.first <= offset) & (offset <= self.last) & (offset & (self.size - 1) == 0)
    }
}

pub(super) trait Vectors: Copy {
    /// Calls `f`, which must be `#[inline(always)]`, in a function of its own that may use these instructions.
    ///
    /// Each instruction gets one: inlined into a single function, they share tails, and are vectorised in scraps.
    #[inline(never)]
    fn outlined<A, B, R>(self, a: A, b: B, f: impl FnOnce(A, B) -> R) -> R {
        f(a, b)
    }

    /// The lanes in which `test` holds of the two rows' words.
    #[inline(always)]
    fn compare(self, a: &Row, b: &Row, test: impl Fn(u32, u32) -> bool) -> LaneMask {
        a.compare(b, test)
    }

    /// Whether no lane, active or not, has any of `bits` set.
    #[inline(always)]
    fn lacks(self, row: &Row, bits: u32) -> bool {
        row.0.iter().fold(0, |all, word| all | word) & bits == 0
    }

    /// Takes the words of `lanes` from `from`.
    #[inline(always)]
    fn merge(self, into: &mut Row, lanes: LaneMask, from: &Row) {
        into.merge(lanes, from);
    }

    /// Adds `displacement` to each base, unless that takes one of `lanes` out of bounds.
    /// The other lanes get the first one's offset, so that the whole row is valid.
    #[inline(always)]
    fn offsets(
        self,
        bases: &Row,
        displacement: u32,
        lanes: LaneMask,
        bounds: Bounds,
    ) -> Option<Row> {
        let mut chosen = Row::splat(bases[lanes.first()]);
        chosen.merge(lanes, bases);
        let offsets = chosen.map(|base| base.wrapping_add(displacement));
        offsets.select(|offset| !bounds.admit(offset)).is_empty().then_some(offsets)
    }

    /// The words that hold the bytes at `offsets`, which are all valid.
    #[inline(always)]
    fn gather(self, words: &Words, offsets: &Row) -> Row {
        offsets.map(|offset| words.word(offset).load(Relaxed))
    }

    /// Of several lanes that write one place, the highest wins.
    #[inline(always)]
    fn scatter<const SIZE: u32>(
        self,
        words: &Words,
        offsets: &Row,
        active: LaneMask,
        values: &Row,
    ) {
        let consecutive =
            if SIZE == 4 { self.consecutive(offsets) & active } else { LaneMask::NONE };
        for start in (0..LANES).step_by(CHUNK) {
            let chunk = LaneMask(((1 << CHUNK) - 1) << start);
            if consecutive & chunk == chunk {
                self.store_chunk(words, offsets[start], &values.0.as_chunks().0[start / CHUNK]);
            } else {
                let lanes = (active & chunk).indices();
                words.store_all(lanes.map(|lane| (offsets[lane], values[lane])), SIZE);
            }
        }
    }

    /// Stores consecutive words, from the valid `offset` on.
    #[inline(always)]
    fn store_chunk(self, words: &Words, offset: u32, values: &[u32; CHUNK]) {
        (offset..).step_by(4).zip(values).for_each(|(at, &value)| words.store(at, value, 4));
    }

    /// The lanes that are where they would be if their chunk's offsets rose word by word.
    #[inline(always)]
    fn consecutive(self, offsets: &Row) -> LaneMask {
        let rising = Row::from_fn(|lane| {
            offsets[lane - lane % CHUNK].wrapping_add(4 * (lane % CHUNK) as u32)
        });
        offsets.compare(&rising, |offset, expected| offset == expected)
    }
}

/// The baseline of the host's architecture.
#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Vectors for Portable {}

#[cfg(not(target_arch = "x86_64"))]
impl Portable {
    pub(super) fn detect() -> Option<Self> {
        Some(Self)
    }
}
