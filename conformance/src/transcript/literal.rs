//! How a transcript spells bytes.

use crate::traffic::printable;

/// `$` is escaped so that it never starts a placeholder.
pub(super) fn write_literal(bytes: &[u8]) -> String {
    printable(bytes).replace('$', r"\x24")
}

pub(super) fn read_literal(mut text: &str) -> Result<Vec<u8>, String> {
    const BAD_ESCAPE: &str = r"an escape is `\n`, `\r`, `\t`, `\\` or `\x` and two hex digits";
    let mut bytes = Vec::with_capacity(text.len());
    while let Some((plain, escape)) = text.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let (byte, length) = match escape.as_bytes() {
            [b'n', ..] => (b'\n', 1),
            [b'r', ..] => (b'\r', 1),
            [b't', ..] => (b'\t', 1),
            [b'\\', ..] => (b'\\', 1),
            &[b'x', high, low, ..] => (hex::decode([high, low]).map_err(|_| BAD_ESCAPE)?[0], 3),
            _ => return Err(BAD_ESCAPE.to_owned()),
        };
        bytes.push(byte);
        text = &escape[length..];
    }
    bytes.extend(text.as_bytes());
    Ok(bytes)
}
