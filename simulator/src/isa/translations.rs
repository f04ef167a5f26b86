//! The host's machine code for a module's instructions, which is made a page at a time as lanes first get there.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use memmap2::{Mmap, MmapMut};

/// Instructions that are translated together.
const PAGE: usize = 256;

/// Machine code that may be put anywhere, and the offset in it of each of its page's instructions.
pub(crate) struct Translation {
    pub(crate) bytes: Vec<u8>,
    pub(crate) entries: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Translations {
    /// `None` where the host refused executable memory.
    pages: Box<[OnceLock<Option<Mmap>>]>,
    /// The host's address for each instruction, or zero.
    entries: Box<[AtomicUsize]>,
}

#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "nothing is translated"))]
impl Translations {
    pub(super) fn new(instructions: usize) -> Self {
        Self {
            pages: (0..instructions.div_ceil(PAGE)).map(|_| OnceLock::new()).collect(),
            entries: (0..instructions).map(|_| AtomicUsize::new(0)).collect(),
        }
    }

    /// The machine code reads these to get from one page to another.
    #[inline(always)]
    pub(crate) fn entries(&self) -> &[AtomicUsize] {
        &self.entries
    }

    /// Where the host's code for an instruction starts. `translate` is given the instructions of a page that has none.
    #[inline(always)]
    pub(crate) fn entry(
        &self,
        index: usize,
        translate: impl FnOnce(Range<usize>) -> Translation,
    ) -> Option<usize> {
        let entry = || Some(self.entries[index].load(Acquire)).filter(|&address| address != 0);
        entry().or_else(|| {
            self.add(index, translate);
            entry()
        })
    }

    fn page_of(&self, index: usize) -> Range<usize> {
        let first = index - index % PAGE;
        first..self.entries.len().min(first + PAGE)
    }

    #[cold]
    fn add(&self, index: usize, translate: impl FnOnce(Range<usize>) -> Translation) {
        self.pages[index / PAGE].get_or_init(|| {
            let Translation { bytes, entries } = translate(self.page_of(index));
            let mut page = MmapMut::map_anon(bytes.len()).ok()?;
            page.copy_from_slice(&bytes);
            let page = page.make_exec().ok()?;
            for (entry, offset) in self.entries[self.page_of(index)].iter().zip(entries) {
                entry.store(page.as_ptr().expose_provenance() + offset, Release);
            }
            Some(page)
        });
    }

    /// Drops the code for an instruction that has changed.
    pub(super) fn forget(&mut self, index: usize) {
        let page = self.page_of(index);
        self.entries[page].fill_with(AtomicUsize::default);
        self.pages[index / PAGE].take();
    }
}
