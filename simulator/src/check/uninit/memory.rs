//! The three spaces as one warp sees them, by flat address.

use std::ops::Range;

use super::lanes::Stack;
use super::pages::Pages;
use super::taint::{Origin, Source, Taint, Word, field};
use crate::limits::STACK_BYTES;
use crate::memory::PRIVATE_BASE;
use crate::row::Row;
use crate::{LaneMask, Space};

pub(super) struct Memory<'a> {
    pub(super) global: &'a mut Pages,
    pub(super) shared: &'a mut Pages,
    pub(super) stack: &'a mut Stack,
    pub(super) shared_window: &'a Range<u32>,
}

/// Takes from `lanes` those whose key is the same as the first's.
pub(super) fn next_group(keys: &Row, lanes: &mut LaneMask) -> Option<(u32, LaneMask)> {
    let key = (!lanes.is_empty()).then(|| keys[lanes.first()])?;
    let group = keys.select(|other| other == key) & *lanes;
    *lanes &= !group;
    Some((key, group))
}

impl Memory<'_> {
    pub(super) fn space(&self, address: u32) -> Space {
        match address {
            PRIVATE_BASE.. => Space::Private,
            _ if self.shared_window.contains(&address) => Space::Shared,
            _ => Space::Global,
        }
    }

    /// The lanes that go to global, shared and private memory.
    fn split(&self, addresses: &Row, lanes: LaneMask) -> [LaneMask; 3] {
        let private = addresses.select(|address| address >= PRIVATE_BASE) & lanes;
        let shared = match private == lanes {
            true => LaneMask::NONE,
            false => addresses.select(|address| self.shared_window.contains(&address)) & lanes,
        };
        [lanes & !private & !shared, shared, private]
    }

    /// Those of `lanes` that would read an undefined bit.
    pub(super) fn undefined(&self, addresses: &Row, lanes: LaneMask, size: u32) -> LaneMask {
        let [global, shared, mut private] = self.split(addresses, lanes);
        let mut found = self.global.undefined(addresses, global, size)
            | self.shared.undefined(addresses, shared, size);
        let offsets = addresses.map(|address| address % STACK_BYTES);
        while let Some((offset, group)) = next_group(&offsets, &mut private) {
            found |= self.stack.undefined(offset, size) & group;
        }
        found
    }

    /// The lanes store values that are wholly defined.
    pub(super) fn define(&mut self, addresses: &Row, lanes: LaneMask, size: u32) {
        let [global, shared, mut private] = self.split(addresses, lanes);
        self.global.define(addresses, global, size);
        self.shared.define(addresses, shared, size);
        let offsets = addresses.map(|address| address % STACK_BYTES);
        while let Some((offset, group)) = next_group(&offsets, &mut private) {
            self.stack.define(offset, size, group);
        }
    }

    fn word(&self, address: u32, lane: usize) -> Word {
        match self.space(address) {
            Space::Global => self.global.word(address),
            Space::Shared => self.shared.word(address),
            Space::Private => self.stack.word(address % STACK_BYTES, lane),
        }
    }

    /// What the instruction at `pc` reads for one lane, without extending it.
    pub(super) fn load(&self, address: u32, size: u32, lane: usize, pc: u32) -> Option<Taint> {
        let mut low = self.word(address, lane);
        low.bits = (low.bits & field(address, size)) >> (8 * (address % 4));
        let high = if size == 8 { self.word(address | 4, lane) } else { Word::default() };
        let first = [low, high].into_iter().find(|word| word.bits != 0)?;
        let origin = first.origin.unwrap_or(Origin::new(Source::Memory, pc, address, size));
        Some(Taint { bits: u64::from(high.bits) << 32 | u64::from(low.bits), origin })
    }

    pub(super) fn store(&mut self, address: u32, size: u32, lane: usize, taint: Taint) {
        for half in 0..size.div_ceil(4) {
            let address = address + 4 * half;
            let (bits, field) =
                (((taint.bits >> (32 * half)) as u32) << (8 * (address % 4)), field(address, size));
            let word = Word { bits, origin: Some(taint.origin).filter(|_| bits & field != 0) };
            match self.space(address) {
                Space::Global => self.global.set(address, field, word),
                Space::Shared => self.shared.set(address, field, word),
                Space::Private => self.stack.set(address % STACK_BYTES, lane, field, word),
            }
        }
    }
}
