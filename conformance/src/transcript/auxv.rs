//! Finds where a 64-bit Linux program has been loaded.

pub(super) const REQUEST: &[u8] = b"qXfer:auxv:read::0,fff";
pub(super) const ENTRY_SYMBOL: &str = "_start";

/// The address of the program's entry point, from the reply to [`REQUEST`].
pub(super) fn entry(reply: &[u8]) -> Option<u64> {
    const AT_ENTRY: u64 = 9;
    let (words, _) = reply.get(1..)?.as_chunks::<8>();
    let (pairs, _) = words.as_chunks::<2>();
    let pair = pairs.iter().find(|[key, _]| u64::from_le_bytes(*key) == AT_ENTRY)?;
    Some(u64::from_le_bytes(pair[1]))
}
