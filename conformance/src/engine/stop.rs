//! Stop replies.

use super::session::{fields, parse_hex};
use crate::scenario::Value;

#[derive(Clone, Debug)]
pub(crate) struct Stop {
    /// `S`, `T`, `W` or `X`.
    letter: u8,
    /// The signal, or the exit status after `W`.
    pub(super) code: u64,
    pub(super) keys: Vec<(String, String)>,
}

/// A thread id, with or without a process before it.
pub(super) fn parse_thread(text: &str) -> Option<u64> {
    parse_hex(text.rsplit('.').next()?)
}

impl Stop {
    pub(super) fn parse(payload: &[u8]) -> Option<Self> {
        let (&letter, rest) = payload.split_first().filter(|it| b"STWX".contains(it.0))?;
        let digits = rest.iter().take_while(|it| it.is_ascii_hexdigit()).count();
        let (code, keys) = rest.split_at(if letter == b'T' { digits.min(2) } else { digits });
        Some(Self { letter, code: parse_hex(str::from_utf8(code).ok()?)?, keys: fields(keys) })
    }

    pub(super) fn is_exit(&self) -> bool {
        matches!(self.letter, b'W' | b'X')
    }

    pub(super) fn key(&self, name: &str) -> Option<&str> {
        self.keys.iter().find(|it| it.0 == name).map(|it| it.1.as_str())
    }

    pub(super) fn thread(&self) -> Option<u64> {
        parse_thread(self.key("thread")?)
    }

    /// Whether it announces a change of libraries, by either mechanism.
    pub(super) fn is_for_libraries(&self) -> bool {
        self.key("library").is_some() || self.key("reason") == Some("dyld")
    }

    pub(super) fn to_value(&self) -> Value {
        let text = |key| self.key(key).and_then(|it| hex::decode(it).ok());
        let kind = match self.letter {
            b'W' => "exited",
            b'X' => "killed",
            _ if self.is_for_libraries() => "library",
            _ => "stopped",
        };
        let registers = self.keys.iter().filter_map(|(key, value)| {
            Some(Value::map([
                ("number", parse_hex(key)?.into()),
                ("value", value.to_lowercase().into()),
            ]))
        });
        Value::map([
            ("kind", kind.into()),
            (if self.letter == b'W' { "status" } else { "signal" }, self.code.into()),
            ("thread", self.thread().into()),
            ("reason", self.key("reason").into()),
            ("description", text("description").into()),
            ("name", text("hexname").or(self.key("name").map(Vec::from)).into()),
            ("registers", registers.collect()),
            ("keys", Value::map(self.keys.iter().map(|(key, it)| (key, it.as_str().into())))),
        ])
    }
}
