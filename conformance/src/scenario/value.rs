//! The values that scenarios compute with.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;

use crate::stop::{StopReply, parse_hex};
use crate::traffic::excerpt;

/// How many items of a list or a map a message shows.
const SHOWN: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Wide enough for any address, and for the difference of two.
    Int(i128),
    /// Packets are not always UTF-8.
    Text(Vec<u8>),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Value {
    pub(crate) fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub(crate) fn is_true(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(it) => *it,
            Self::Int(it) => *it != 0,
            Self::Text(it) => !it.is_empty(),
            Self::List(it) => !it.is_empty(),
            Self::Map(it) => !it.is_empty(),
        }
    }

    pub(crate) fn int(&self) -> Result<i128, String> {
        match self {
            Self::Int(it) => Ok(*it),
            _ => Err(format!("{self} is not a number")),
        }
    }

    pub(crate) fn list(&self) -> Result<&[Self], String> {
        match self {
            Self::List(it) => Ok(it),
            _ => Err(format!("{self} is not a list")),
        }
    }

    /// Roughly the bytes that it holds. Nesting weighs more and more, so a bound on this bounds depth too.
    pub(crate) fn weight(&self, depth: u32) -> usize {
        let inner = |it: &Self| it.weight(depth + 1);
        let own = size_of::<Self>() << (depth / 8);
        own + match self {
            Self::Text(it) => it.len(),
            Self::List(items) => items.iter().map(inner).sum(),
            Self::Map(map) => map.iter().map(|(key, it)| key.len() + inner(it)).sum(),
            _ => 0,
        }
    }

    /// As it is written in a packet: numbers in hex, and null as nothing.
    pub(crate) fn spelled(&self) -> Vec<u8> {
        match self {
            Self::Null => Vec::new(),
            Self::Text(it) => it.clone(),
            Self::Int(it) if *it < 0 => format!("-{:x}", it.unsigned_abs()).into_bytes(),
            Self::Int(it) => format!("{it:x}").into_bytes(),
            _ => self.to_json().to_string().into_bytes(),
        }
    }

    pub(crate) fn string(&self) -> String {
        String::from_utf8_lossy(&self.spelled()).into_owned()
    }

    pub(crate) fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(it) => Json::Bool(*it),
            Self::Int(it) => serde_json::Number::from_i128(*it).into(),
            Self::Text(_) => self.string().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(map) => map.iter().map(|(key, it)| (key.clone(), it.to_json())).collect(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let some = |count: usize, items: &mut dyn Iterator<Item = String>| {
            let more = (count > SHOWN).then(|| format!("... {count} in all"));
            items.take(SHOWN).chain(more).collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(it) => write!(f, "{it}"),
            Self::Int(it @ ..10) => write!(f, "{it}"),
            Self::Int(it) => write!(f, "{it:#x}"),
            Self::Text(it) => write!(f, "'{}'", excerpt(it)),
            Self::List(it) => {
                write!(f, "[{}]", some(it.len(), &mut it.iter().map(Self::to_string)))
            }
            Self::Map(map) => {
                let mut entries =
                    map.iter().map(|(key, it)| format!("{}: {it}", excerpt(key.as_bytes())));
                write!(f, "{{{}}}", some(map.len(), &mut entries))
            }
        }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(it) => Self::Bool(*it),
            Json::Number(it) => it.as_i128().map_or_else(|| it.to_string().into(), Self::Int),
            Json::String(it) => it.as_str().into(),
            Json::Array(items) => items.iter().collect(),
            Json::Object(map) => Self::map(map.iter().map(|(key, it)| (key, it.into()))),
        }
    }
}

macro_rules! convert {
    ($($from:ty => |$it:pat_param| $value:expr),* $(,)?) => {
        $(impl From<$from> for Value { fn from($it: $from) -> Self { $value } })*
    };
}

convert! {
    () => |()| Self::Null,
    bool => |it| Self::Bool(it),
    u64 => |it| Self::Int(it.into()),
    usize => |it| Self::Int(it as i128),
    Vec<u8> => |it| Self::Text(it),
    String => |it| Self::Text(it.into_bytes()),
    &str => |it| Self::Text(it.into()),
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// A scenario's variable `stop`.
impl From<&StopReply> for Value {
    fn from(stop: &StopReply) -> Self {
        let text = |key| stop.key(key).and_then(|it| hex::decode(it).ok());
        let kind = match stop.letter {
            b'W' => "exited",
            b'X' => "killed",
            _ if stop.is_for_libraries() => "library",
            _ => "stopped",
        };
        let registers = stop.keys.iter().filter_map(|it| {
            let (number, value) = (parse_hex(&it.name)?, it.value.to_lowercase());
            Some(Self::map([("number", number.into()), ("value", value.into())]))
        });
        Self::map([
            ("kind", kind.into()),
            (if stop.letter == b'W' { "status" } else { "signal" }, stop.code.into()),
            ("thread", stop.thread().into()),
            ("reason", stop.key("reason").into()),
            ("description", text("description").into()),
            ("name", text("hexname").or(stop.key("name").map(Vec::from)).into()),
            ("registers", registers.collect()),
            ("keys", Self::map(stop.keys.iter().map(|it| (&it.name, it.value.as_str().into())))),
        ])
    }
}
