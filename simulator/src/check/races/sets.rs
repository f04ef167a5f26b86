//! Sets of accesses that nothing orders among themselves.
//!
//! Two records usually stand for any number. If they are from different blocks, every later access is unordered with
//! one of them. If they are from different warps, that holds until the next barrier, which orders the rest too.
//! Only locks, flags and warp operations can order both and leave a third out, and then the set becomes a list.

use super::abilities::Abilities;
use super::record::{Distance, Record, Time};
use crate::limits::RACE_RECORDS;

/// How far back in a long list a new record looks for those that it replaces.
const RECENT: usize = 4;

/// Up to two records. If the first is empty, its `time` is zero or one more than the index of a list.
#[derive(Clone, Debug, Default)]
pub(super) struct Set([Record; 2]);

impl Set {
    #[inline(always)]
    pub(super) fn is_list(&self) -> bool {
        self.0[0].is_empty() && self.0[0].time > 0
    }

    fn index(&self) -> usize {
        self.0[0].time as usize - 1
    }
}

pub(super) struct Lists {
    abilities: Abilities,
    lists: Vec<Vec<Record>>,
    vacant: Vec<u32>,
    /// Records in all of the lists.
    length: usize,
}

impl Lists {
    pub(super) fn new(abilities: Abilities) -> Self {
        Self { abilities, lists: Vec::new(), vacant: Vec::new(), length: 0 }
    }

    #[inline(always)]
    pub(super) fn records<'a>(&'a self, set: &'a Set) -> &'a [Record] {
        match &set.0 {
            _ if set.is_list() => &self.lists[set.index()],
            [first, _] if first.is_empty() => &[],
            [_, second] if second.is_empty() => &set.0[..1],
            both => both,
        }
    }

    #[inline(always)]
    pub(super) fn clear(&mut self, set: &mut Set) {
        if set.is_list() {
            self.take(set);
        }
        *set = Set::default();
    }

    /// A set for each byte of a word.
    pub(super) fn quadruple(&mut self, mut set: Set) -> [Set; 4] {
        if !set.is_list() {
            return [set.clone(), set.clone(), set.clone(), set];
        }
        let list = self.take(&mut set);
        [(); 4].map(|()| self.keep(list.clone()))
    }

    /// `last_barrier` is that of the new record's block.
    #[inline(always)]
    pub(super) fn add(&mut self, set: &mut Set, new: Record, last_barrier: Time) {
        if set.is_list() {
            return self.add_to_list(set, new, last_barrier);
        }
        let [first, second] = &mut set.0;
        first.prune(&new, last_barrier);
        second.prune(&new, last_barrier);
        if first.is_empty() {
            *first = std::mem::take(second);
        }
        if first.is_empty() {
            *first = new;
        } else if first.absorb(&new) {
        } else if second.is_empty() {
            *second = new;
        } else if !second.absorb(&new) {
            let (old, further) = (first.distance(second), first.distance(&new));
            if self.needs_list(old.max(further)) {
                *set = self.keep(vec![set.0[0], set.0[1], new]);
            } else if further > old {
                *second = new;
            }
        }
    }

    #[inline(always)]
    fn needs_list(&self, spread: Distance) -> bool {
        let Abilities { warp_operations, releases } = self.abilities;
        (releases || (warp_operations && spread == Distance::Warp)) && self.length < RACE_RECORDS
    }

    #[inline(never)]
    fn add_to_list(&mut self, set: &mut Set, new: Record, last_barrier: Time) {
        let mut list = self.take(set);
        let start = if self.abilities.releases { list.len().saturating_sub(RECENT) } else { 0 };
        list[start..].iter_mut().for_each(|record| record.prune(&new, last_barrier));
        list.extract_if(start.., |record| record.is_empty()).for_each(drop);
        if !list.last_mut().is_some_and(|last| last.absorb(&new)) {
            list.push(new);
        }
        *set = self.keep(list);
    }

    fn take(&mut self, set: &mut Set) -> Vec<Record> {
        let list = std::mem::take(&mut self.lists[set.index()]);
        self.vacant.push(std::mem::take(set).0[0].time);
        self.length -= list.len();
        list
    }

    /// Makes a set of some records: a list if it needs one, or else the two that are furthest apart.
    fn keep(&mut self, list: Vec<Record>) -> Set {
        let Some((&last, rest)) = list.split_last() else { return Set::default() };
        if rest.len() < 2 || !self.needs_list(last.distance(&rest[0])) {
            let furthest = rest.iter().max_by_key(|record| last.distance(record));
            return Set([last, furthest.copied().unwrap_or_default()]);
        }
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.lists.push(Vec::new());
            self.lists.len() as u32
        });
        self.length += list.len();
        let mut set = Set::default();
        set.0[0].time = number;
        self.lists[set.index()] = list;
        set
    }
}
