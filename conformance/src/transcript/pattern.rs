//! A payload with placeholders, such as `QC${pid}`.
//!
//! Matching never backtracks: a number takes every digit that it can, and a text ends where the
//! next literal first appears. So its time is linear, whatever a server sends.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;

use super::literal::{read_literal, write_literal};

/// The name of a placeholder that matches anything, and remembers nothing.
pub(super) const ANY: &str = "_";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Pattern(pub(super) Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Literal(Vec<u8>),
    Slot(Slot),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    /// A variable, [`ANY`], or `&symbol` for an address in the program.
    pub(super) name: String,
    pub(super) spelling: Spelling,
    /// What stood here when the session was recorded.
    pub(super) sample: Option<Vec<u8>>,
}

/// How a value is written on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spelling {
    Hex,
    Decimal,
    Text,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Number(u64),
    Text(Vec<u8>),
}

/// The values that placeholders have taken so far.
pub(super) type Bindings = BTreeMap<String, Value>;

impl Spelling {
    pub(super) fn read(self, bytes: &[u8]) -> Option<Value> {
        let radix = match self {
            Self::Hex => 16,
            Self::Decimal => 10,
            Self::Text => return Some(Value::Text(bytes.to_vec())),
        };
        u64::from_str_radix(str::from_utf8(bytes).ok()?, radix).ok().map(Value::Number)
    }

    fn write(self, value: &Value) -> Vec<u8> {
        match (value, self) {
            (Value::Text(text), _) => text.clone(),
            (Value::Number(number), Self::Decimal) => number.to_string().into_bytes(),
            (Value::Number(number), _) => format!("{number:x}").into_bytes(),
        }
    }
}

impl Slot {
    fn default_spelling(name: &str) -> Spelling {
        if name == ANY { Spelling::Text } else { Spelling::Hex }
    }

    fn parse(inside: &str) -> Result<Self, String> {
        static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?s-u)^(&?[\w.]+)(?::(\w*))?(=|$)").expect("a valid pattern")
        });
        let parts =
            SYNTAX.captures(inside).ok_or("a placeholder is `${name}` or `${name:kind}`")?;
        let spelling = match parts.get(2).map(|it| it.as_str()) {
            None => Self::default_spelling(&parts[1]),
            Some("hex") => Spelling::Hex,
            Some("dec") => Spelling::Decimal,
            Some("text") => Spelling::Text,
            Some(other) => return Err(format!("`{other}` is no kind: use `hex`, `dec` or `text`")),
        };
        let sample = (&parts[3] == "=").then(|| read_literal(&inside[parts[0].len()..]));
        Ok(Self { name: parts[1].to_owned(), spelling, sample: sample.transpose()? })
    }

    /// How much of `rest` this slot takes, given the pieces after it.
    fn extent(&self, rest: &[u8], after: &[Piece], bindings: &Bindings) -> Option<usize> {
        let digits = |is_digit: fn(&u8) -> bool| rest.iter().take_while(|it| is_digit(it)).count();
        match (self.spelling, bindings.get(&self.name), after) {
            (Spelling::Hex, ..) => Some(digits(u8::is_ascii_hexdigit)).filter(|&count| count > 0),
            (Spelling::Decimal, ..) => Some(digits(u8::is_ascii_digit)).filter(|&count| count > 0),
            (_, Some(Value::Text(text)), _) => rest.starts_with(text).then_some(text.len()),
            (_, _, [Piece::Literal(last)]) => rest.len().checked_sub(last.len()),
            (_, _, [Piece::Literal(next), ..]) => memmem::find(rest, next),
            _ => Some(rest.len()),
        }
    }

    /// Gives the slot its value, or checks that it is the value that it had.
    fn bind(&self, bytes: &[u8], bindings: &mut Bindings) -> Option<()> {
        if self.name == ANY {
            return Some(());
        }
        let value = self.spelling.read(bytes)?;
        (*bindings.entry(self.name.clone()).or_insert_with(|| value.clone()) == value).then_some(())
    }
}

impl Pattern {
    pub(super) fn literal(bytes: &[u8]) -> Self {
        let mut pattern = Self::default();
        pattern.push_literal(bytes);
        pattern
    }

    pub(super) fn push_literal(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.0.push(Piece::Literal(bytes.to_vec()));
        }
    }

    pub(super) fn parse(mut text: &str) -> Result<Self, String> {
        let mut pattern = Self::default();
        while let Some((literal, rest)) = text.split_once("${") {
            let (inside, rest) = rest.split_once('}').ok_or("a placeholder lacks its `}`")?;
            pattern.push_literal(&read_literal(literal)?);
            pattern.0.push(Piece::Slot(Slot::parse(inside)?));
            text = rest;
        }
        pattern.push_literal(&read_literal(text)?);
        Ok(pattern)
    }

    /// Whether it is for a program's output.
    pub(super) fn is_output(&self) -> bool {
        matches!(&self.0[..], [Piece::Literal(start), ..] if super::payload::is_output(start))
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Slot(slot) => Some(slot),
            Piece::Literal(_) => None,
        })
    }

    pub(super) fn slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.0.iter_mut().filter_map(|piece| match piece {
            Piece::Slot(slot) => Some(slot),
            Piece::Literal(_) => None,
        })
    }

    /// Matches `data`, binding new names. A failure binds none, and gives the offset where it differs.
    pub(super) fn matches(&self, data: &[u8], bindings: &mut Bindings) -> Result<(), usize> {
        let known = |slot: &Slot| Some((slot.name.clone(), bindings.get(&slot.name)?.clone()));
        let mut trial: Bindings = self.slots().filter_map(known).collect();
        let mut at = 0;
        for (index, piece) in self.0.iter().enumerate() {
            let rest = &data[at..];
            at += match piece {
                Piece::Literal(literal) if rest.starts_with(literal) => literal.len(),
                Piece::Literal(literal) => {
                    return Err(at + rest.iter().zip(literal).take_while(|(a, b)| a == b).count());
                }
                Piece::Slot(slot) => {
                    let extent = slot.extent(rest, &self.0[index + 1..], &trial).ok_or(at)?;
                    slot.bind(&rest[..extent], &mut trial).ok_or(at)?;
                    extent
                }
            };
        }
        if at < data.len() {
            return Err(at);
        }
        bindings.extend(trial);
        Ok(())
    }

    /// After a mismatch, binds what it can by the text just before each slot, so that play goes on.
    pub(super) fn salvage(&self, data: &[u8], bindings: &mut Bindings) {
        const CONTEXT: usize = 6;
        for (index, pair) in self.0.windows(2).enumerate() {
            let [Piece::Literal(before), Piece::Slot(slot)] = pair else { continue };
            let context = &before[before.len().saturating_sub(CONTEXT)..];
            let Some(at) = memmem::find(data, context) else { continue };
            let rest = &data[at + context.len()..];
            if let Some(extent) = slot.extent(rest, &self.0[index + 2..], bindings) {
                slot.bind(&rest[..extent], bindings);
            }
        }
    }

    /// The payload with each name's value, or else its sample. Fails with a name that has neither.
    pub(super) fn fill(&self, bindings: &Bindings) -> Result<Vec<u8>, &str> {
        let mut data = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Literal(literal) => data.extend(literal),
                Piece::Slot(slot) => {
                    let bound = bindings.get(&slot.name).map(|value| slot.spelling.write(value));
                    data.extend(bound.or_else(|| slot.sample.clone()).ok_or(slot.name.as_str())?);
                }
            }
        }
        Ok(data)
    }

    /// Binds the names that have samples here.
    pub(super) fn bind_samples(&self, bindings: &mut Bindings) {
        for slot in self.slots() {
            if let Some(sample) = &slot.sample {
                slot.bind(sample, bindings);
            }
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for piece in &self.0 {
            let slot = match piece {
                Piece::Literal(literal) => {
                    f.write_str(&write_literal(literal))?;
                    continue;
                }
                Piece::Slot(slot) => slot,
            };
            let kind = match slot.spelling {
                spelling if spelling == Slot::default_spelling(&slot.name) => "",
                Spelling::Hex => ":hex",
                Spelling::Decimal => ":dec",
                Spelling::Text => ":text",
            };
            let sample = slot.sample.as_ref().map(|it| write_literal(it).replace('}', r"\x7d"));
            let sample = sample.map_or(String::new(), |sample| format!("={sample}"));
            write!(f, "${{{}{kind}{sample}}}", slot.name)?;
        }
        Ok(())
    }
}
