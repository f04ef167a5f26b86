//! The undefined bits of global memory, and which of them the host gets.

use std::collections::BTreeMap;
use std::ops::Range;

use super::pages::{PAGE, Pages};
use super::taint::{Origin, Word, field};

/// No type needs more alignment than this, and so padding is shorter.
const WIDEST: u32 = 16;

struct Buffer {
    end: u32,
    /// Whatever a kernel stores there reaches the host with no copy.
    is_result: bool,
    /// The host may write to it unseen, so it always counts as written.
    is_shared: bool,
    /// The largest alignment that a store to it has needed.
    alignment: u32,
}

/// The unwritten bytes of a range, apart from padding.
#[derive(Debug)]
pub(crate) struct Unwritten {
    pub(crate) bytes: u32,
    /// The first run of them.
    pub(crate) first: Range<u32>,
    /// Where that run was copied from, if it was.
    pub(crate) origin: Option<Origin>,
}

#[derive(Default)]
pub(super) struct Global {
    /// Modules' variables start written.
    pub(super) pages: Pages,
    buffers: BTreeMap<u32, Buffer>,
}

impl Global {
    pub(super) fn add(&mut self, range: Range<u32>, is_result: bool) {
        self.buffers.insert(
            range.start,
            Buffer { end: range.end, is_result, is_shared: false, alignment: 1 },
        );
    }

    pub(super) fn share(&mut self, range: Range<u32>) {
        self.buffers.insert(
            range.start,
            Buffer { end: range.end, is_result: true, is_shared: true, alignment: 1 },
        );
    }

    pub(super) fn is_shared(&self, address: u32) -> bool {
        self.buffer(address).is_some_and(|buffer| buffer.is_shared)
    }

    pub(super) fn remove(&mut self, start: u32) {
        if let Some(buffer) = self.buffers.remove(&start) {
            self.pages.mark_written(start..buffer.end.next_multiple_of(PAGE));
        }
    }

    fn buffer(&self, address: u32) -> Option<&Buffer> {
        let (_, buffer) = self.buffers.range(..=address).next_back()?;
        (address < buffer.end).then_some(buffer)
    }

    fn alignment(&self, address: u32) -> u32 {
        self.buffer(address).map_or(WIDEST, |buffer| buffer.alignment)
    }

    pub(super) fn note_alignment(&mut self, address: u32, alignment: u32) {
        let below = self.buffers.range_mut(..=address).next_back();
        if let Some((_, buffer)) = below.filter(|(_, buffer)| address < buffer.end) {
            buffer.alignment = buffer.alignment.max(alignment);
        }
    }

    /// Whether the host gets these bytes as they are, and they are too many to be padding.
    pub(super) fn is_result(&self, address: u32, size: u32) -> bool {
        self.buffer(address).is_some_and(|buffer| buffer.is_result && size >= buffer.alignment)
    }

    /// The bytes of a range that have an undefined bit, with the state of each as if it were a word's first.
    fn undefined_bytes(&self, range: Range<u32>) -> impl Iterator<Item = (u32, Word)> {
        let pages = (range.start / PAGE * PAGE..range.end).step_by(PAGE as usize);
        (pages.filter(|&page| !self.pages.is_written(page)))
            .flat_map(|page| (page..page + PAGE).step_by(4))
            .map(|address| (address, self.pages.word(address)))
            .filter(|(_, word)| word.bits != 0)
            .flat_map(|(address, word)| {
                (0..4).map(move |byte| {
                    (address + byte, Word { bits: word.bits >> (8 * byte) & 0xff, ..word })
                })
            })
            .filter(move |(address, byte)| byte.bits != 0 && range.contains(address))
    }

    /// `from` is a few pages at most.
    pub(super) fn copy(&mut self, to: u32, from: Range<u32>) {
        let bytes = Vec::from_iter(self.undefined_bytes(from.clone()));
        self.note_alignment(to, self.buffer(from.start).map_or(1, |buffer| buffer.alignment));
        self.pages.mark_written(to..to + from.len() as u32);
        let is_seen = !self.is_shared(to);
        for (address, byte) in bytes.into_iter().filter(|_| is_seen) {
            let address = address - from.start + to;
            self.pages.set(
                address,
                field(address, 1),
                Word { bits: byte.bits * 0x0101_0101, ..byte },
            );
        }
    }

    /// The code does not say which bytes are padding. Those that could be are let pass: a run that is shorter than the
    /// alignment of what is stored round it, and ends where such a member could start. So are the bits beside a bit-field.
    pub(super) fn unwritten(&self, range: Range<u32>) -> Option<Unwritten> {
        let alignment = self.alignment(range.start);
        let mut bytes =
            self.undefined_bytes(range).filter(|(_, byte)| byte.bits == 0xff).peekable();
        let mut found = None;
        while let Some((start, Word { origin, .. })) = bytes.next() {
            let mut end = start + 1;
            while bytes.next_if(|&(address, _)| address == end).is_some() {
                end += 1;
            }
            let length = end - start;
            if length >= alignment || !end.is_multiple_of((length + 1).next_power_of_two()) {
                found.get_or_insert(Unwritten { bytes: 0, first: start..end, origin }).bytes +=
                    length;
            }
        }
        found
    }
}
