//! One word for each lane of a warp.
//!
//! Every method is a fixed-length loop that is always inlined, so the compiler vectorises it with
//! whatever instructions its caller may use.

use std::ops::{Index, IndexMut};

use crate::LaneMask;

pub(crate) const LANES: usize = crate::WARP_SIZE as usize;
/// The sign bit of a word, or of a float.
pub(crate) const SIGN: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(64))]
pub(crate) struct Row(pub(crate) [u32; LANES]);

impl Row {
    pub(crate) const ZERO: Self = Self([0; LANES]);

    #[inline(always)]
    pub(crate) fn splat(value: u32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub(crate) fn from_fn(value: impl Fn(usize) -> u32) -> Self {
        let mut row = Self::ZERO;
        let mut lane = 0;
        while lane < LANES {
            row.0[lane] = value(lane);
            lane += 1;
        }
        row
    }

    #[inline(always)]
    pub(crate) fn map(&self, f: impl Fn(u32) -> u32) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| f(self.0[lane]),
        )
    }

    #[inline(always)]
    pub(crate) fn zip(&self, other: &Self, f: impl Fn(u32, u32) -> u32) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| f(self.0[lane], other.0[lane]),
        )
    }

    /// The lanes in which `test` holds of the two rows' words.
    #[inline(always)]
    pub(crate) fn compare(&self, other: &Self, test: impl Fn(u32, u32) -> bool) -> LaneMask {
        let mut mask = 0;
        let mut lane = 0;
        while lane < LANES {
            mask |= if test(self.0[lane], other.0[lane]) { 1 << lane } else { 0 };
            lane += 1;
        }
        LaneMask(mask)
    }

    /// The lanes in which `test` holds.
    #[inline(always)]
    pub(crate) fn select(&self, test: impl Fn(u32) -> bool) -> LaneMask {
        self.compare(self, |word, _| test(word))
    }

    /// Takes the words of `lanes` from `from`.
    #[inline(always)]
    pub(crate) fn merge(&mut self, lanes: LaneMask, from: &Self) {
        if lanes == LaneMask::ALL {
            *self = *from;
        } else {
            *self = Self::from_fn(|lane| {
                let taken = u32::from(lanes.0 & 1 << lane != 0).wrapping_neg();
                from.0[lane] & taken | self.0[lane] & !taken
            });
        }
    }
}

impl Index<usize> for Row {
    type Output = u32;

    #[inline(always)]
    fn index(&self, lane: usize) -> &u32 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Row {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut u32 {
        &mut self.0[lane]
    }
}

/// A value of 64 bits for each lane, as two planes of words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WideRow {
    pub(crate) low: Row,
    pub(crate) high: Row,
}

impl WideRow {
    pub(crate) const ZERO: Self = Self { low: Row::ZERO, high: Row::ZERO };

    #[inline(always)]
    pub(crate) fn from_fn(value: impl Fn(usize) -> u64) -> Self {
        let mut row = Self::ZERO;
        let mut lane = 0;
        while lane < LANES {
            row.set(lane, value(lane));
            lane += 1;
        }
        row
    }

    /// The values of `lanes` alone, for what is too slow to work out for all.
    #[inline(always)]
    pub(crate) fn of_lanes(lanes: LaneMask, value: impl Fn(usize) -> u64) -> Self {
        let mut row = Self::ZERO;
        lanes.indices().for_each(|lane| row.set(lane, value(lane)));
        row
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> u64 {
        u64::from(self.high[lane]) << 32 | u64::from(self.low[lane])
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, value: u64) {
        (self.low[lane], self.high[lane]) = (value as u32, (value >> 32) as u32);
    }
}

/// The high word of a value that is `low` sign-extended.
#[inline(always)]
pub(crate) fn sign_word(low: u32) -> u32 {
    (low as i32 >> 31) as u32
}
