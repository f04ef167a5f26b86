//! Finds which address space plays which role, from the marks that the `spaces` kernel leaves.

use serde_json::Value as Json;

use super::halt::Outcome;
use super::session::Session;
use crate::scenario::Value;

/// The bits that tell one role's marks from another's.
const MARK_KIND: u64 = 0xfff0_0000;
/// How much of a space is searched when a pointer gives no clue.
const SEARCHED: u64 = 64 << 10;
const SEARCH_STEP: usize = 128;

/// What to append to a memory packet to aim it at a space.
pub(super) fn suffix(space: &Json, thread: u64) -> String {
    match (space["space_id"].as_u64().unwrap_or(0), space["is_thread_specific"] == true) {
        (0, false) => String::new(),
        (0, true) => format!(";thread:{thread:x};"),
        (id, false) => format!(";address_space:{id:x};"),
        (id, true) => format!(";address_space:{id:x};thread:{thread:x};"),
    }
}

impl Session<'_> {
    /// The entry of `jAddressSpacesInfo` for a role, with the `address` in it of the mark that
    /// `pointer` points to in `thread`.
    pub(super) fn find_space(&mut self, role: &str, pointer: u64, thread: u64) -> Outcome<Value> {
        let kind = match role {
            "global" => 0x5a20_0000,
            "shared" => 0x5a30_0000,
            _ => 0x5a40_0000,
        };
        let named = self.facts.manifest()["spaces"][role].clone();
        let listed = self.ask_json("jAddressSpacesInfo")?;
        let spaces: Vec<_> = listed
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| it.is_object() && (named.is_null() || it["name"] == named))
            .collect();

        // A pointer is usually a window's base plus the address in the space. The smallest
        // address goes first, since a generic space has the mark too, at the pointer itself.
        let mut guesses: Vec<_> =
            (8..=64).map(|bits| pointer & (u64::MAX >> (64 - bits))).collect();
        let bases = spaces
            .iter()
            .filter_map(|it| it["flat_base"].as_u64().or(it["flat_aperture"]["base"].as_u64()));
        guesses.extend(bases.map(|base| pointer.wrapping_sub(base)));
        guesses.sort_unstable();
        guesses.dedup();
        let guesses = guesses.into_iter().map(|address| (address, 4));
        let search = (0..SEARCHED).step_by(SEARCH_STEP).map(|address| (address, SEARCH_STEP));
        for (start, size) in guesses.chain(search) {
            for &space in &spaces {
                let bytes = self.try_read(start, size, &suffix(space, thread))?.unwrap_or_default();
                for (word, address) in
                    bytes.chunks_exact(4).zip((0..).map(|it| start.wrapping_add(it * 4)))
                {
                    let word = self.number(word.to_vec())?;
                    if word & MARK_KIND == kind && word != kind {
                        let mut space = space.clone();
                        space["address"] = address.into();
                        return Ok((&space).into());
                    }
                }
            }
        }
        let searched = named
            .as_str()
            .map_or("any listed space".to_owned(), |name| format!("a space named `{name}`"));
        Err(format!("what the kernel wrote to its {role} memory cannot be read in {searched}")
            .into())
    }
}
