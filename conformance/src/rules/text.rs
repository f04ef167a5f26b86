//! The small grammars that many packets share.

use super::findings::Check;
use crate::traffic::excerpt;

/// A server's text, made safe and short enough for a message.
pub(super) fn quote(text: impl AsRef<[u8]>) -> String {
    match text.as_ref() {
        [] => "the empty reply".to_owned(),
        bytes => format!("`{}`", excerpt(bytes)),
    }
}

pub(super) fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether `text` is whole bytes in hex.
pub(super) fn is_hex_bytes(text: &str) -> bool {
    text.len().is_multiple_of(2) && is_hex(text)
}

pub(super) fn hex_number(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok().filter(|_| is_hex(text))
}

/// One particular thread, from `TID` or `pPID.TID`. 0 and -1 mean "any" and "all", so they name none.
pub(super) fn thread_id(text: &str) -> Option<u64> {
    let thread = match text.strip_prefix('p') {
        Some(both) => both.split_once('.').filter(|(pid, _)| hex_number(pid).is_some())?.1,
        None => text,
    };
    hex_number(thread).filter(|&id| id != 0)
}

pub(super) fn thread_ids(list: &str) -> Check<Vec<u64>> {
    let id = |text| thread_id(text).ok_or_else(|| format!("{} is no thread's id", quote(text)));
    list.split_terminator(',').map(id).collect()
}

/// `key:value;` pairs, in order.
pub(super) struct Pairs<'a>(pub(super) Vec<(&'a str, &'a str)>);

impl<'a> Pairs<'a> {
    pub(super) fn parse(text: &'a str) -> Check<Self> {
        let pair = |field: &'a str| {
            let pair = field.strip_suffix(';').and_then(|field| field.split_once(':'));
            pair.ok_or_else(|| format!("{} is not `key:value;`", quote(field)))
        };
        text.split_inclusive(';').map(pair).collect::<Check<_>>().map(Self)
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    pub(super) fn hex(&self, key: &str) -> Check<u64> {
        let value = self.get(key).ok_or_else(|| format!("`{key}` is missing"))?;
        hex_number(value).ok_or_else(|| format!("`{key}` is {}, not a hex number", quote(value)))
    }
}

/// The three spellings of an error reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ErrorReply {
    /// `Exx`, or GDB's `E.text`.
    Plain,
    /// LLDB's `Exx;hex text`.
    WithString,
}

impl ErrorReply {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let rest = text.strip_prefix('E')?;
        let (code, string) = rest.split_once(';').unwrap_or((rest, ""));
        match code.len() == 2 && is_hex(code) && is_hex_bytes(string) {
            true if code == rest => Some(Self::Plain),
            true => Some(Self::WithString),
            false => rest.starts_with('.').then_some(Self::Plain),
        }
    }
}
