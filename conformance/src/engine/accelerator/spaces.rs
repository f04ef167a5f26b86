//! Finds which address space plays which role, from the marks that the `spaces` kernel leaves.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::dialect::{OLD_SPACE_ID, SPACE_ID};
use crate::engine::client::Client;
use crate::engine::client::queries::try_read;
use crate::engine::ending::{Blame, Ending, Outcome, clause};
use crate::scenario::Value;

/// The bits that tell a role's first mark from any other. The rest name its owner.
const MARK_KIND: u64 = 0xffff_0000;
/// How much of a space is searched when a pointer gives no clue.
const SEARCHED: u64 = 64 << 10;
const SEARCH_STEP: usize = 128;

/// What to append to a memory packet to aim it at a space.
pub(in crate::engine) fn suffix(space: &Json, thread: u64) -> String {
    match (space["space_id"].as_u64().unwrap_or(0), space["is_thread_specific"] == true) {
        (0, false) => String::new(),
        (0, true) => format!(";thread:{thread:x};"),
        (id, false) => format!(";address_space:{id:x};"),
        (id, true) => format!(";address_space:{id:x};thread:{thread:x};"),
    }
}

/// Where a pointer may lead in its own space, likeliest first.
///
/// A pointer is usually a window's base plus that address, and the base is listed, is the pointer's
/// upper bits, or is a power of two. The pointer itself goes last, since a generic space has it too.
fn guess_addresses(pointer: u64, spaces: &[&Json]) -> Vec<u64> {
    let base = |it: &&Json| it["flat_base"].as_u64().or(it["flat_aperture"]["base"].as_u64());
    let upper_bits = (8..64).map(|bits| pointer & (u64::MAX << bits));
    let powers = (16..64).rev().map(|bit| 1 << bit);
    let bases = spaces.iter().filter_map(base).chain(upper_bits).chain(powers);
    let mut seen = BTreeSet::from([pointer]);
    let addresses = bases.filter_map(|base| pointer.checked_sub(base));
    addresses.filter(|it| seen.insert(*it)).chain([pointer]).collect()
}

/// The device's spaces, each with its id under the newer key.
pub(in crate::engine) fn list(client: &mut Client) -> Outcome<Json> {
    let mut listed =
        client.connections.ask_json("jAddressSpacesInfo").blame(clause::SPACES_LISTED)?;
    if client.connections.current().has_old_spaces && !client.connections.is_first_revision() {
        for space in listed.as_array_mut().into_iter().flatten().filter(|it| it.is_object()) {
            space[SPACE_ID] = space[OLD_SPACE_ID].clone();
        }
    }
    Ok(listed)
}

/// The entry of `jAddressSpacesInfo` for a role, with the `address` in it of the mark that
/// `pointer` points to in `thread`.
pub(in crate::engine) fn find_space(
    client: &mut Client,
    role: &str,
    pointer: u64,
    thread: u64,
) -> Outcome<Value> {
    let kind = match role {
        "global" => 0x5a20_0000,
        "shared" => 0x5a30_0000,
        _ => 0x5a40_0000,
    };
    let named = client.facts.manifest()["spaces"][role].clone();
    if named == "none" {
        return Err(Ending::NotApplicable(format!("the device has no {role} space")));
    }
    let listed = list(client)?;
    let mut spaces: Vec<_> = listed
        .as_array()
        .into_iter()
        .flatten()
        .filter(|it| it.is_object() && (named.is_null() || it["name"] == named))
        .collect();

    // A flat space may show every kind of memory, so a space that belongs to a thread is preferred.
    let is_own = |space: &Json| space["is_thread_specific"] == true;
    let wants_own = role != "global" && named.is_null() && !client.connections.is_first_revision();
    spaces.sort_by_key(|it| wants_own && !is_own(it));
    let has_own = spaces.iter().any(|it| is_own(it));

    let guesses = guess_addresses(pointer, &spaces).into_iter().map(|address| (address, 4));
    let search = (0..SEARCHED).step_by(SEARCH_STEP).map(|address| (address, SEARCH_STEP));
    for (start, size) in guesses.chain(search) {
        for &space in &spaces {
            let bytes = try_read(&mut client.connections, start, size, &suffix(space, thread))?
                .unwrap_or_default();
            for (word, address) in
                bytes.chunks_exact(4).zip((0..).map(|it| start.wrapping_add(it * 4)))
            {
                let word = client.number(word.to_vec())?;
                if word & MARK_KIND == kind && word != kind {
                    if wants_own && !has_own && address == pointer {
                        let note =
                            format!("the device's {role} memory is a part of its flat space");
                        return Err(Ending::NotApplicable(note));
                    }
                    let mut space = space.clone();
                    space["address"] = address.into();
                    return Ok((&space).into());
                }
            }
        }
    }
    let searched = match named.as_str() {
        Some(name) => format!("a space named `{name}`"),
        None => format!("any listed space; if there is none, say `spaces: {{{role}: none}}`"),
    };
    Err(format!("what the kernel wrote to its {role} memory cannot be read in {searched}").into())
}
