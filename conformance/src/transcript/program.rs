//! The host program's symbols, and where a 64-bit Linux has loaded them.

use std::collections::BTreeMap;

use goblin::elf::Elf;

use super::payload::data;
use crate::traffic::{Channel, Event};

pub(super) const AUXV: &[u8] = b"qXfer:auxv:read::0,fff";
pub(super) const ENTRY_SYMBOL: &str = "_start";

/// The address of the program's entry point, from the reply to [`AUXV`].
pub(super) fn entry(reply: &[u8]) -> Option<u64> {
    const AT_ENTRY: u64 = 9;
    let (words, _) = reply.get(1..)?.as_chunks::<8>();
    let (pairs, _) = words.as_chunks::<2>();
    let pair = pairs.iter().find(|[key, _]| u64::from_le_bytes(*key) == AT_ENTRY)?;
    Some(u64::from_le_bytes(pair[1]))
}

/// A program's functions and variables, by the addresses that they had in a session.
pub(super) fn symbols(
    file: &[u8],
    events: &[Event],
) -> goblin::error::Result<BTreeMap<u64, String>> {
    let elf = Elf::parse(file)?;
    let host = events.iter().filter(|event| event.channel == Channel::HOST).filter_map(data);
    let loaded = host.skip_while(|request| !request.starts_with(b"qXfer:auxv:read::0,")).nth(1);
    let slide =
        loaded.and_then(|reply| entry(&reply)).map_or(0, |entry| entry.wrapping_sub(elf.entry));
    let defined = elf.syms.iter().filter(|symbol| symbol.st_size > 0);
    let named = defined.filter_map(|symbol| {
        Some((symbol.st_value.wrapping_add(slide), elf.strtab.get_at(symbol.st_name)?))
    });
    let is_plain =
        |name: &str| name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.".contains(&it));
    Ok(named
        .filter(|(_, name)| is_plain(name))
        .map(|(address, name)| (address, name.to_owned()))
        .collect())
}
