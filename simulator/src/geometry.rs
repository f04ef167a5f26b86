//! Grids, blocks, warps and lanes.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};
use std::str::FromStr;

/// Lanes in a warp.
pub const WARP_SIZE: u32 = 32;

/// The extent of a grid or block, or a position in one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dim3 {
    /// The axis that varies fastest.
    pub x: u32,
    /// The middle axis.
    pub y: u32,
    /// The axis that varies slowest.
    pub z: u32,
}

impl Dim3 {
    /// From its three axes.
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Self { x, y, z }
    }

    /// How many positions this extent holds, saturating.
    pub fn count(self) -> u64 {
        (u64::from(self.x) * u64::from(self.y)).saturating_mul(self.z.into())
    }

    /// The position with this linear index. The extent must not be empty.
    pub fn coordinates(self, linear: u64) -> Self {
        let (x, y) = (u64::from(self.x), u64::from(self.y));
        Self::new((linear % x) as u32, (linear / x % y) as u32, (linear / x / y) as u32)
    }

    /// The linear index of a position, if it lies within this extent.
    pub fn linear(self, at: Self) -> Option<u64> {
        (at.x < self.x && at.y < self.y && at.z < self.z).then(|| {
            let row = u64::from(at.z) * u64::from(self.y) + u64::from(at.y);
            row.saturating_mul(self.x.into()).saturating_add(at.x.into())
        })
    }

    pub(crate) fn axes(self) -> [u32; 3] {
        [self.x, self.y, self.z]
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({},{},{})", self.x, self.y, self.z)
    }
}

/// Parses an extent, `X[,Y[,Z]]`. A missing axis is 1.
impl FromStr for Dim3 {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let axes: Result<Vec<u32>, _> = text.split(',').map(|axis| axis.trim().parse()).collect();
        match axes.as_deref() {
            Ok(&[x]) => Ok(Self::new(x, 1, 1)),
            Ok(&[x, y]) => Ok(Self::new(x, y, 1)),
            Ok(&[x, y, z]) => Ok(Self::new(x, y, z)),
            _ => Err("expected X, X,Y or X,Y,Z, each a whole number below 2^32"),
        }
    }
}

/// Some lanes of a warp: bit `i` stands for lane `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaneMask(pub u32);

impl LaneMask {
    /// No lane.
    pub const NONE: Self = Self(0);
    /// Every lane.
    pub const ALL: Self = Self(u32::MAX);

    /// One lane.
    #[inline]
    pub fn only(lane: u32) -> Self {
        Self(1u32.unbounded_shl(lane))
    }

    /// Whether `lane` is among these.
    #[inline]
    pub fn contains(self, lane: u32) -> bool {
        self.overlaps(Self::only(lane))
    }

    /// Whether any lane is in both masks.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether there is no lane.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The lanes' numbers, from the lowest.
    #[inline]
    pub fn lanes(self) -> impl Iterator<Item = u32> {
        self.indices().map(|lane| lane as u32)
    }

    #[inline]
    pub(crate) fn indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lane = (!self.is_empty()).then(|| self.first())?;
            self.0 &= self.0 - 1;
            Some(lane)
        })
    }

    /// The lowest lane, or 0 if there is none.
    #[inline]
    pub(crate) fn first(self) -> usize {
        (self.0.trailing_zeros() % WARP_SIZE) as usize
    }

    pub(crate) fn filter(self, mut keep: impl FnMut(usize) -> bool) -> Self {
        Self(self.indices().filter(|&lane| keep(lane)).fold(0, |mask, lane| mask | 1 << lane))
    }
}

macro_rules! mask_operator {
    ($operator:ident::$method:ident, $assigning:ident::$assign:ident) => {
        impl $operator for LaneMask {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl $assigning for LaneMask {
            #[inline]
            fn $assign(&mut self, other: Self) {
                self.0.$assign(other.0);
            }
        }
    };
}
mask_operator!(BitAnd::bitand, BitAndAssign::bitand_assign);
mask_operator!(BitOr::bitor, BitOrAssign::bitor_assign);

impl Not for LaneMask {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// A lane of the running kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId {
    /// Its block's linear index in the grid.
    pub block: u64,
    /// Its linear index in the block.
    pub thread: u32,
}

impl LaneId {
    /// Its warp's index in the block.
    pub fn warp(self) -> u32 {
        self.thread / WARP_SIZE
    }

    /// Its position in the warp.
    pub fn lane(self) -> u32 {
        self.thread % WARP_SIZE
    }
}

/// Some lanes of one warp of the running kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    /// The block's linear index in the grid.
    pub block: u64,
    /// The warp's index in the block.
    pub warp: u32,
    /// Which lanes.
    pub mask: LaneMask,
}

impl Lanes {
    /// Each of the lanes, from the lowest.
    pub fn iter(self) -> impl Iterator<Item = LaneId> {
        self.mask.indices().map(move |lane| self.id(lane))
    }

    /// The lowest of the lanes.
    pub fn first(self) -> LaneId {
        self.id(self.mask.first())
    }

    #[inline]
    pub(crate) fn id(self, lane: usize) -> LaneId {
        LaneId { block: self.block, thread: self.warp * WARP_SIZE + lane as u32 }
    }

    pub(crate) fn with(self, mask: LaneMask) -> Self {
        Self { mask, ..self }
    }

    /// The lanes that are in both.
    pub(crate) fn common(self, other: Self) -> LaneMask {
        let same_warp = (self.block, self.warp) == (other.block, other.warp);
        if same_warp { self.mask & other.mask } else { LaneMask::NONE }
    }
}

impl From<LaneId> for Lanes {
    fn from(lane: LaneId) -> Self {
        Self { block: lane.block, warp: lane.warp(), mask: LaneMask::only(lane.lane()) }
    }
}
