//! The undefined bits of global or shared memory. Only a page that is partly written takes room.

use std::ops::Range;

use foldhash::HashMap;

use super::taint::{Origin, Word, field};
use crate::LaneMask;
use crate::row::Row;

pub(super) const PAGE: u32 = 1024;
const WORDS: usize = PAGE as usize / 4;

struct Mixed {
    bits: [u32; WORDS],
    origins: Option<Box<[Option<Origin>; WORDS]>>,
    /// How many words have an undefined bit.
    undefined: usize,
}

enum Page {
    /// Each of its words has these bits: none, or all.
    Uniform(u32),
    Mixed(Box<Mixed>),
}

fn index(address: u32) -> usize {
    (address % PAGE / 4) as usize
}

impl Page {
    #[inline]
    fn bits(&self, address: u32) -> u32 {
        match self {
            Self::Uniform(bits) => *bits,
            Self::Mixed(page) => page.bits[index(address)],
        }
    }

    /// Replaces the bits of `field`.
    #[inline]
    fn set(&mut self, address: u32, field: u32, Word { bits, origin }: Word) {
        if let Self::Uniform(all) = *self {
            if (all ^ bits) & field == 0 && origin.is_none() {
                return;
            }
            let undefined = if all == 0 { 0 } else { WORDS };
            *self = Self::Mixed(Box::new(Mixed { bits: [all; WORDS], origins: None, undefined }));
        }
        let Self::Mixed(page) = self else { return };
        let word = &mut page.bits[index(address)];
        page.undefined -= usize::from(*word != 0);
        *word = *word & !field | bits & field;
        page.undefined += usize::from(*word != 0);
        if page.undefined == 0 {
            *self = Self::Uniform(0);
        } else if bits & field != 0 && (origin.is_some() || page.origins.is_some()) {
            page.origins.get_or_insert_with(|| Box::new([None; WORDS]))[index(address)] = origin;
        }
    }
}

#[derive(Default)]
pub(super) struct Pages {
    /// The bits of each word whose page is not listed.
    blank: u32,
    pages: HashMap<u32, Page>,
}

impl Pages {
    pub(super) fn new(is_unwritten: bool) -> Self {
        Self { blank: if is_unwritten { u32::MAX } else { 0 }, ..Self::default() }
    }

    /// The range starts on a page, and has its last page to itself.
    pub(super) fn mark_unwritten(&mut self, range: Range<u32>) {
        let numbers = range.start / PAGE..range.end.div_ceil(PAGE);
        self.pages.extend(numbers.map(|number| (number, Page::Uniform(u32::MAX))));
    }

    /// Marks bytes as written, where unlisted pages are.
    pub(super) fn mark_written(&mut self, Range { mut start, end }: Range<u32>) {
        while start < end {
            let stop = end.min((start / PAGE + 1) * PAGE);
            if stop - start == PAGE {
                self.pages.remove(&(start / PAGE));
            } else if let Some(page) = self.pages.get_mut(&(start / PAGE)) {
                (start..stop).for_each(|byte| page.set(byte, field(byte, 1), Word::default()));
            }
            start = stop;
        }
    }

    /// Whether all of the page that holds `address` is written.
    pub(super) fn is_written(&self, address: u32) -> bool {
        matches!(
            self.pages.get(&(address / PAGE)).unwrap_or(&Page::Uniform(self.blank)),
            Page::Uniform(0)
        )
    }

    pub(super) fn word(&self, address: u32) -> Word {
        match self.pages.get(&(address / PAGE)) {
            None => Word { bits: self.blank, origin: None },
            Some(&Page::Uniform(bits)) => Word { bits, origin: None },
            Some(Page::Mixed(page)) => Word {
                bits: page.bits[index(address)],
                origin: page.origins.as_ref().and_then(|origins| origins[index(address)]),
            },
        }
    }

    pub(super) fn set(&mut self, address: u32, field: u32, word: Word) {
        self.pages
            .entry(address / PAGE)
            .or_insert(Page::Uniform(self.blank))
            .set(address, field, word);
    }

    /// Those of `lanes` that would read an undefined bit.
    pub(super) fn undefined(&self, addresses: &Row, mut lanes: LaneMask, size: u32) -> LaneMask {
        let (blank, mut found) = (Page::Uniform(self.blank), LaneMask::NONE);
        while let Some((number, here)) = next_page(addresses, &mut lanes) {
            let page = self.pages.get(&number).unwrap_or(&blank);
            if !matches!(page, Page::Uniform(0)) {
                found |= here.filter(|lane| {
                    let address = addresses[lane];
                    page.bits(address) & field(address, size) != 0
                        || (size == 8 && page.bits(address | 4) != 0)
                });
            }
        }
        found
    }

    /// The lanes store values that are wholly defined.
    pub(super) fn define(&mut self, addresses: &Row, mut lanes: LaneMask, size: u32) {
        while let Some((number, here)) = next_page(addresses, &mut lanes) {
            if self.is_written(number * PAGE) {
                continue;
            }
            let page = self.pages.entry(number).or_insert(Page::Uniform(self.blank));
            for address in here.indices().map(|lane| addresses[lane]) {
                page.set(address, field(address, size), Word::default());
                if size == 8 {
                    page.set(address | 4, u32::MAX, Word::default());
                }
            }
        }
    }
}

/// Takes from `lanes` those that go to the same page as the first.
fn next_page(addresses: &Row, lanes: &mut LaneMask) -> Option<(u32, LaneMask)> {
    let number = (!lanes.is_empty()).then(|| addresses[lanes.first()] / PAGE)?;
    let here = addresses.select(|address| address / PAGE == number) & *lanes;
    *lanes &= !here;
    Some((number, here))
}
