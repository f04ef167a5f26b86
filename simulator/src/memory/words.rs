//! Memory that the blocks on several host threads use at once.
//!
//! Every access here is a relaxed atomic on a whole word, so a kernel's data race is none in the host: the kernel
//! sees a mix of old and new words, as on a GPU. The one exception is the AVX2 path, whose assumptions are in
//! `execute/vectors/avx2.rs`. No value that is read here is ever trusted as a host address or length.
//!
//! A value of 64 bits moves as one atomic. Rust leaves a race between that and an access to half of it undefined;
//! the hosts that Lanewise runs on give each word an old or a new value.

use std::alloc::{self, Layout};
use std::fs::File;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::{io, ptr, slice};

use memmap2::MmapRaw;

use super::insert_bytes;

/// Zero-initialised bytes.
#[derive(Debug)]
pub(crate) struct Words {
    /// It points into `_owner`, and is not lent out for longer than `self`.
    words: &'static [AtomicU32],
    len: u32,
    _owner: Owner,
}

#[derive(Debug)]
#[expect(dead_code, reason = "it is only dropped")]
enum Owner {
    Heap(Vec<AtomicU64>),
    /// A file that the host program maps too.
    Mapping(MmapRaw),
}

impl Words {
    /// Words after the last whole one, so that a vector load may start at any word.
    pub(crate) const PADDING: usize = 8;

    /// Pages that are never touched take no memory. Gives `None` if the host has no room.
    pub(crate) fn try_new(len: u32) -> Option<Self> {
        let count = Self::padded(len) / 8;
        let layout = Layout::array::<AtomicU64>(count).ok()?;
        // SAFETY: the layout is not empty.
        let start = ptr::NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?.as_ptr();
        // SAFETY: the global allocator gave this layout, and zero is a valid `AtomicU64`. The vector owns the bytes.
        Some(unsafe {
            Self::at(start, len, Owner::Heap(Vec::from_raw_parts(start.cast(), count, count)))
        })
    }

    /// Makes an empty file large enough, and maps it. Whoever else has the file must not shrink it.
    pub(crate) fn mapped(file: &File, len: u32) -> io::Result<Self> {
        if file.metadata()?.len() > 0 {
            return Err(io::Error::other("the file is not empty"));
        }
        file.set_len(Self::padded(len) as u64)?;
        let mapping = memmap2::MmapOptions::new().len(Self::padded(len)).map_raw(file)?;
        // SAFETY: the mapping has that many bytes, and starts on a page.
        Ok(unsafe { Self::at(mapping.as_mut_ptr(), len, Owner::Mapping(mapping)) })
    }

    fn padded(len: u32) -> usize {
        (len as usize + 4 * Self::PADDING).next_multiple_of(8)
    }

    /// # Safety
    ///
    /// `start` is a multiple of 8, and `owner` keeps `padded(len)` bytes alive there.
    unsafe fn at(start: *mut u8, len: u32, owner: Owner) -> Self {
        // SAFETY: the caller's promise.
        let words = unsafe { slice::from_raw_parts(start.cast(), Self::padded(len) / 4) };
        Self { words, len, _owner: owner }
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

    /// The two words that hold the byte at `offset`.
    #[inline(always)]
    pub(crate) fn double_word(&self, offset: u32) -> &AtomicU64 {
        let pair = &self.words.as_chunks::<2>().0[offset as usize / 8];
        // SAFETY: the words start at a multiple of 8, and two of them have the size of one `AtomicU64`.
        unsafe { &*ptr::from_ref(pair).cast() }
    }

    /// Stores the low `size` bytes of `value`, which is 1, 2 or 4, at a multiple of that size.
    #[inline(always)]
    pub(crate) fn store(&self, offset: u32, value: u32, size: u32) {
        self.store_all([(offset, value)], size);
    }

    /// [`store`](Self::store) for each offset and value in turn. Neighbours in one word are stored together.
    #[inline(always)]
    pub(crate) fn store_all(&self, stores: impl IntoIterator<Item = (u32, u32)>, size: u32) {
        if size == 4 {
            return stores.into_iter().for_each(|(at, value)| self.word(at).store(value, Relaxed));
        }
        let (mut stores, mut bits, mut mask) = (stores.into_iter().peekable(), 0, 0);
        while let Some((offset, value)) = stores.next() {
            bits = insert_bytes(bits, value, offset, size);
            mask = insert_bytes(mask, u32::MAX, offset, size);
            if stores.peek().is_some_and(|(next, _)| next / 4 == offset / 4) {
                continue;
            }
            if mask == u32::MAX {
                self.word(offset).store(bits, Relaxed);
            } else {
                // Another thread may be storing to the word's other bytes. This is several times slower.
                self.word(offset).update(Relaxed, Relaxed, |old| old & !mask | bits);
            }
            (bits, mask) = (0, 0);
        }
    }

    pub(crate) fn read(&self, offset: u32, into: &mut [u8]) {
        let (head, rest) = into.split_at_mut(self.unaligned_head(offset, into.len()));
        let (whole, tail) = rest.as_chunks_mut();
        let start = offset + head.len() as u32;
        for (bytes, word) in whole.iter_mut().zip(&self.words[start as usize / 4..]) {
            *bytes = word.load(Relaxed).to_le_bytes();
        }
        for (at, byte) in (offset..).zip(head).chain((start + 4 * whole.len() as u32..).zip(tail)) {
            *byte = self.word(at).load(Relaxed).to_le_bytes()[at as usize % 4];
        }
    }

    pub(crate) fn write(&self, offset: u32, from: &[u8]) {
        let (head, rest) = from.split_at(self.unaligned_head(offset, from.len()));
        let (whole, tail) = rest.as_chunks();
        let start = offset + head.len() as u32;
        for (bytes, word) in whole.iter().zip(&self.words[start as usize / 4..]) {
            word.store(u32::from_le_bytes(*bytes), Relaxed);
        }
        for (at, &byte) in (offset..).zip(head).chain((start + 4 * whole.len() as u32..).zip(tail))
        {
            self.store(at, byte.into(), 1);
        }
    }

    /// How many of the `bytes` at `offset` come before the first whole word.
    fn unaligned_head(&self, offset: u32, bytes: usize) -> usize {
        assert!(offset as usize + bytes <= self.len as usize);
        bytes.min(offset.wrapping_neg() as usize % 4)
    }

    /// Zeroes the words that hold these bytes.
    pub(crate) fn clear(&mut self, bytes: Range<u32>) {
        let words = &self.words[bytes.start as usize / 4..bytes.end.div_ceil(4) as usize];
        // SAFETY: `&mut self` keeps every other thread away, and atomics may change behind `&`.
        unsafe { words.as_ptr().cast_mut().write_bytes(0, words.len()) }
    }
}

impl Clone for Words {
    fn clone(&self) -> Self {
        let copy = Self::new(self.len);
        self.words
            .iter()
            .zip(copy.words)
            .for_each(|(from, to)| to.store(from.load(Relaxed), Relaxed));
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_at_any_alignment_changes_only_its_own_bytes() {
        for (offset, length) in
            (0..8).flat_map(|offset| (0..12).map(move |length| (offset, length)))
        {
            let (words, mut expected, mut all) = (Words::new(19), [0xee; 19], [0; 19]);
            words.write(0, &expected);
            let data = Vec::from_iter(1..=length);
            words.write(offset, &data);
            expected[offset as usize..][..data.len()].copy_from_slice(&data);
            words.read(0, &mut all);
            assert_eq!(all, expected);
            words.read(offset, &mut all[..data.len()]);
            assert_eq!(all[..data.len()], data);
        }
    }

    #[test]
    fn narrow_stores_take_effect_in_order() {
        let (words, mut all) = (Words::new(12), [0; 12]);
        words.write(0, &[0xee; 12]);
        words.store_all([(0, 0x101), (1, 2), (2, 3), (3, 4), (5, 5), (5, 6), (1, 7)], 1);
        words.store_all([(10, 0x1_0908)], 2);
        words.read(0, &mut all);
        assert_eq!(all, [1, 7, 3, 4, 0xee, 6, 0xee, 0xee, 0xee, 0xee, 8, 9]);
    }

    #[test]
    fn threads_that_store_to_neighbouring_bytes_lose_none() {
        let words = &Words::new(4);
        std::thread::scope(|scope| {
            for offset in 0..4 {
                scope.spawn(move || {
                    for value in (0..=255).cycle().take(100_000) {
                        words.store(offset, value, 1);
                        assert_eq!(words.word(offset).load(Relaxed) >> (8 * offset) & 0xff, value);
                    }
                });
            }
        });
    }
}
