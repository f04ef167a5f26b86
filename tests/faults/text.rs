//! Packets as strings with one character for each byte, so that patterns work on binary data too.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use lanewise_protocol::frame;
use regex::Regex;

pub(crate) fn text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

pub(crate) fn bytes(text: &str) -> Vec<u8> {
    text.chars().map(|it| u8::try_from(it).expect("a character stands for a byte")).collect()
}

pub(crate) fn framed(payload: &str) -> String {
    text(&frame::encode(&bytes(payload)))
}

pub(crate) fn escaped(data: &str) -> String {
    text(&frame::escape(&bytes(data)))
}

pub(crate) fn unescaped(payload: &str) -> String {
    frame::unescape(&bytes(payload)).map_or_else(|_| payload.to_owned(), |it| text(&it))
}

/// A pattern, compiled once.
pub(crate) fn regex(pattern: &str) -> Rc<Regex> {
    thread_local!(static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default());
    let compile = || Rc::new(Regex::new(&format!("(?s){pattern}")).expect("a valid pattern"));
    COMPILED.with_borrow_mut(|all| all.entry(pattern.to_owned()).or_insert_with(compile).clone())
}

pub(crate) fn starts(text: &str, pattern: &str) -> bool {
    regex(&format!("^(?:{pattern})")).is_match(text)
}

/// What the pattern's first group matches.
pub(crate) fn find(text: &str, pattern: &str) -> Option<String> {
    Some(regex(pattern).captures(text)?.get(1)?.as_str().to_owned())
}

pub(crate) fn number(digits: &str) -> u64 {
    u64::from_str_radix(digits, 16).unwrap_or(0)
}

/// Hex digits with their bytes in the other order.
pub(crate) fn swapped(digits: &str) -> String {
    let reversed = |bytes: Vec<u8>| hex::encode(bytes.into_iter().rev().collect::<Vec<_>>());
    hex::decode(digits).map_or_else(|_| digits.to_owned(), reversed)
}

/// A little-endian register's digits, with something added to its value.
pub(crate) fn plus(digits: &str, amount: i64) -> String {
    if digits.starts_with('E') || digits.len() > 16 {
        return digits.to_owned();
    }
    let sum = number(&swapped(digits)).wrapping_add_signed(amount);
    hex::encode(&sum.to_le_bytes()[..digits.len() / 2])
}

/// Run-length encodes each run of four or more. A count is never `#` or `$`.
pub(crate) fn compressed(payload: &str) -> String {
    let mut encoded = Vec::new();
    for run in bytes(payload).chunk_by(|a, b| a == b).flat_map(|it| it.chunks(98)) {
        let repeats = if matches!(run.len(), 7 | 8) { 5 } else { run.len() - 1 };
        match repeats {
            0..3 => encoded.extend(run),
            _ => {
                encoded.extend([&[run[0], b'*', repeats as u8 + 29], &run[repeats + 1..]].concat())
            }
        }
    }
    text(&encoded)
}
