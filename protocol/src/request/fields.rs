//! The pieces that packets are made of.

use serde::de::DeserializeOwned;

use super::{Malformed, Place, ThreadRef};
use crate::frame::unescape;

pub(super) type Parsed<T> = Result<T, Malformed>;

/// The most of a bad field that an error quotes.
const QUOTED_CHARACTERS: usize = 40;

pub(super) fn expected(what: &str, found: &str) -> Malformed {
    let found: String = found.chars().take(QUOTED_CHARACTERS).collect();
    Malformed(format!("expected {what}, found {found:?}"))
}

pub(super) fn number<T: TryFrom<u64>>(text: &str) -> Parsed<T> {
    let value = u64::from_str_radix(text, 16).ok().filter(|_| !text.starts_with('+'));
    value.and_then(|it| it.try_into().ok()).ok_or_else(|| expected("a hex number in range", text))
}

pub(super) fn decimal<T: std::str::FromStr>(text: &str) -> Parsed<T> {
    text.parse().map_err(|_| expected("a decimal number in range", text))
}

pub(super) fn flag(text: &str) -> Parsed<bool> {
    match text {
        "0" => Ok(false),
        "1" => Ok(true),
        _ => Err(expected("0 or 1", text)),
    }
}

pub(super) fn bytes(text: &str) -> Parsed<Vec<u8>> {
    hex::decode(text).map_err(|_| expected("pairs of hex digits", text))
}

pub(super) fn binary(payload: &[u8]) -> Parsed<Vec<u8>> {
    unescape(payload).map_err(|error| Malformed(error.to_string()))
}

pub(super) fn json<T: DeserializeOwned>(text: &str) -> Parsed<T> {
    serde_json::from_slice(&binary(text.as_bytes())?).map_err(|error| abridged(&error.to_string()))
}

/// Serde quotes a bad value whole, in the middle of its message.
fn abridged(message: &str) -> Malformed {
    const KEPT_BYTES: usize = 80;
    let head = &message[..message.floor_char_boundary(KEPT_BYTES)];
    let tail = &message[message.ceil_char_boundary(message.len().saturating_sub(KEPT_BYTES))..];
    Malformed(if message.len() > 2 * KEPT_BYTES {
        format!("{head}…{tail}")
    } else {
        message.into()
    })
}

pub(super) fn split(text: &str, separator: char) -> Parsed<(&str, &str)> {
    text.split_once(separator).ok_or_else(|| expected(&format!("a `{separator}`"), text))
}

pub(super) fn after<'a>(prefix: &str, text: &'a str) -> Parsed<&'a str> {
    text.strip_prefix(prefix).ok_or_else(|| expected(&format!("`{prefix}`"), text))
}

/// `value`, for a packet that takes no arguments.
pub(super) fn bare<T>(value: T, arguments: &str) -> Parsed<T> {
    arguments.is_empty().then_some(value).ok_or_else(|| expected("no arguments", arguments))
}

/// The items of a `;` list, which may end with its separator.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(';').filter(|item| !item.is_empty())
}

/// The value of `key` among `key:value;` pairs.
pub(super) fn value_of<'a>(key: &str, pairs: &'a str) -> Option<&'a str> {
    items(pairs).find_map(|pair| pair.strip_prefix(key)?.strip_prefix(':'))
}

pub(super) fn thread(text: &str) -> Parsed<ThreadRef> {
    let id = |text| match text {
        "-1" => Ok(None),
        _ => number(text).map(|id| Some(id).filter(|&id| id != 0)),
    };
    let Some(text) = text.strip_prefix('p') else {
        return Ok(ThreadRef { process: None, thread: id(text)? });
    };
    let (process, thread) = text.split_once('.').unwrap_or((text, "-1"));
    Ok(ThreadRef { process: id(process)?, thread: id(thread)? })
}

/// Splits off the `;key:value;` pairs that may end a packet.
pub(super) fn suffixed(text: &str) -> (&str, &str) {
    text.split_once(';').unwrap_or((text, ""))
}

pub(super) fn thread_suffix(suffix: &str) -> Parsed<Option<u64>> {
    Ok(value_of("thread", suffix).map(thread).transpose()?.and_then(|it| it.thread))
}

/// `ADDRESS,LENGTH`, in the space that `suffix` names.
pub(super) fn range(text: &str, suffix: &str) -> Parsed<(Place, usize)> {
    if let Some(item) = items(suffix).find(|item| !item.contains(':')) {
        return Err(expected("`key:value`", item));
    }
    let (address, length) = split(text, ',')?;
    let space = value_of("address_space", suffix).map_or(Ok(0), number)?;
    let place = Place { address: number(address)?, space, thread: thread_suffix(suffix)? };
    Ok((place, number(length)?))
}
