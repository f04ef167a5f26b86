//! The shape of a JSON message, as a client's parser wants it. One wrong key voids a whole message.

use serde_json::Value;

use crate::traffic::excerpt;
use Need::{Optional, Required};
use Shape::{AnyOf, Array, Bool, Both, Hex, I64, Map, Object, Text, U32, U64};

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Bool,
    Text,
    Hex,
    I64,
    U32,
    U64,
    Array(&'static Shape),
    /// An object with any keys.
    Map(&'static Shape),
    Object(&'static [(&'static str, Need, Shape)]),
    Both(&'static Shape, &'static Shape),
    /// What is wrong is told by the first.
    AnyOf(&'static [Shape]),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Required,
    /// The key may be absent or `null`.
    Optional,
    /// The key may be absent.
    NotNull,
}

impl Shape {
    pub(crate) fn check(self, value: &Value) -> Result<(), String> {
        self.mismatch(value).map_or(Ok(()), |(path, why)| match path.trim_start_matches('.') {
            "" => Err(format!("the JSON {why}")),
            path => Err(format!("`{}` {why}", excerpt(path.as_bytes()))),
        })
    }

    /// The path to the first value that is wrong, and how it is wrong.
    fn mismatch(self, value: &Value) -> Option<(String, String)> {
        let within = |step: &dyn std::fmt::Display, (path, why): (String, String)| {
            (format!(".{step}{path}"), why)
        };
        let (valid, expected) = match (self, value) {
            (Both(one, other), _) => return one.mismatch(value).or_else(|| other.mismatch(value)),
            (AnyOf(shapes), _) => {
                let mismatches: Option<Vec<_>> =
                    shapes.iter().map(|it| it.mismatch(value)).collect();
                return mismatches?.into_iter().next();
            }
            (Array(item), Value::Array(items)) => {
                let mut items = items.iter().enumerate();
                return items.find_map(|(index, it)| Some(within(&index, item.mismatch(it)?)));
            }
            (Map(item), Value::Object(map)) => {
                return map.iter().find_map(|(key, it)| Some(within(key, item.mismatch(it)?)));
            }
            (Object(fields), Value::Object(map)) => {
                return fields.iter().find_map(|&(key, need, shape)| match (map.get(key), need) {
                    (None | Some(Value::Null), Optional) | (None, Need::NotNull) => None,
                    (None, Required) => Some((format!(".{key}"), "is missing".to_owned())),
                    (Some(field), _) => Some(within(&key, shape.mismatch(field)?)),
                });
            }
            (Array(_), _) => (false, "an array"),
            (Map(_) | Object(_), _) => (false, "an object"),
            (Bool, _) => (value.is_boolean(), "a boolean"),
            (Text, _) => (value.is_string(), "a string"),
            (Hex, _) => (value.as_str().is_some_and(|it| hex::decode(it).is_ok()), "bytes in hex"),
            (I64, _) => (value.is_i64(), "a signed 64-bit integer"),
            (U32, _) => {
                (value.as_u64().is_some_and(|it| it >> 32 == 0), "an unsigned 32-bit integer")
            }
            (U64, _) => (value.is_u64(), "an unsigned integer"),
        };
        (!valid).then(|| {
            (
                String::new(),
                format!("is `{}`, not {expected}", excerpt(value.to_string().as_bytes())),
            )
        })
    }
}
