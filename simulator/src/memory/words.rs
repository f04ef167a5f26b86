//! Memory that the blocks on several host threads use at once.
//!
//! A kernel with a data race may see a mix of old and new bytes, as on a GPU. No such value is ever
//! trusted as a host address or length.

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::atomic::AtomicU32;

/// Zero-initialised bytes.
#[derive(Debug)]
pub(crate) struct Words {
    words: Box<[AtomicU32]>,
    len: u32,
}

impl Words {
    /// Words after the last whole one, so that a vector load may start at any word.
    pub(crate) const PADDING: usize = 8;

    /// Pages that are never touched take no memory. Gives `None` if the host has no room.
    pub(crate) fn try_new(len: u32) -> Option<Self> {
        let count = len as usize / 4 + Self::PADDING;
        let layout = Layout::array::<AtomicU32>(count).ok()?;
        // SAFETY: the layout is not empty.
        let start = ptr::NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?.cast::<AtomicU32>();
        // SAFETY: the global allocator gave this layout, and zero is a valid `AtomicU32`.
        let words = unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(start.as_ptr(), count)) };
        Some(Self { words, len })
    }

    pub(crate) fn new(len: u32) -> Self {
        Self::try_new(len).expect("the host has room for a block")
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub(crate) fn as_ptr(&self) -> *const AtomicU32 {
        self.words.as_ptr()
    }

    /// The word that holds the byte at `offset`.
    #[inline(always)]
    pub(crate) fn word(&self, offset: u32) -> &AtomicU32 {
        &self.words[offset as usize / 4]
    }

    #[inline(always)]
    fn pointer(&self, offset: u32, bytes: usize) -> *mut u8 {
        assert!(offset as usize + bytes <= self.len as usize);
        self.as_ptr().cast::<u8>().cast_mut().wrapping_add(offset as usize)
    }

    #[inline(always)]
    pub(crate) fn read<T: Plain>(&self, offset: u32, into: &mut [T]) {
        let bytes = size_of_val(into);
        // SAFETY: `pointer` checks the range, `into` is exclusive, and any bytes make a `Plain`.
        unsafe {
            ptr::copy_nonoverlapping(self.pointer(offset, bytes), into.as_mut_ptr().cast(), bytes)
        }
    }

    #[inline(always)]
    pub(crate) fn write<T: Plain>(&self, offset: u32, from: &[T]) {
        let bytes = size_of_val(from);
        // SAFETY: `pointer` checks the range, atomics may change behind `&`, and no slice of them is lent out.
        unsafe {
            ptr::copy_nonoverlapping(from.as_ptr().cast(), self.pointer(offset, bytes), bytes)
        }
    }

    pub(crate) fn clear(&mut self) {
        self.words.fill_with(AtomicU32::default);
    }
}

impl Clone for Words {
    fn clone(&self) -> Self {
        let copy = |word: &AtomicU32| word.load(std::sync::atomic::Ordering::Relaxed).into();
        Self { words: self.words.iter().map(copy).collect(), len: self.len }
    }
}

/// Integers: types with no padding, for which every bit pattern is valid.
pub(crate) trait Plain: Copy {}
impl Plain for u8 {}
impl Plain for u32 {}

const _: () = assert!(cfg!(target_endian = "little"), "words are copied as little-endian bytes");
