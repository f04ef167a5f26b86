//! What a step accepts as an answer.

use std::str::FromStr;

use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value as Json;

use super::Expr;
use crate::yaml::did_you_mean;

/// A kind of answer, written `<name>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Any,
    Empty,
    Error,
    Hex,
    Stop,
    Exit,
    Json,
    Ack,
    Nack,
    Closed,
}

const FORMS: [(&str, Form, &str); 10] = [
    ("<any>", Form::Any, "any packet"),
    ("<empty>", Form::Empty, "an empty reply"),
    ("<error>", Form::Error, "an error, Exx"),
    ("<hex>", Form::Hex, "bytes in hex"),
    ("<stop>", Form::Stop, "a stop reply, S or T"),
    ("<exit>", Form::Exit, "an exit reply, W or X"),
    ("<json>", Form::Json, "escaped JSON"),
    ("<ack>", Form::Ack, "an acknowledgement, +"),
    ("<nack>", Form::Nack, "a refusal, -"),
    ("<closed>", Form::Closed, "the connection closing"),
];

impl Form {
    pub(crate) fn describe(self) -> &'static str {
        FORMS.iter().find(|it| it.1 == self).map_or("", |it| it.2)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    Form(Form),
    /// Matches the whole reply, and its named groups become variables.
    Regex(String, Regex),
    Exact(Expr),
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.starts_with('<') && text.ends_with('>') {
            let form = FORMS.iter().find(|it| it.0 == text).map(|it| Self::Form(it.1));
            let help = || did_you_mean(text, FORMS.map(|it| it.0)).unwrap_or_default();
            return form.ok_or_else(|| format!("{text} is no form of reply; {}", help()));
        }
        let Some(regex) = text.strip_prefix('/').and_then(|it| it.strip_suffix('/')) else {
            return Expr::template(text).map(Self::Exact);
        };
        let regex = RegexBuilder::new(&format!("(?s)^(?:{regex})$")).unicode(false).build();
        Ok(Self::Regex(text.to_owned(), regex.map_err(|error| error.to_string())?))
    }
}

/// The names of the types in a shape.
pub(crate) const TYPES: [&str; 4] = ["string", "integer", "boolean", "any"];

/// The first word of a shape that names no type.
pub(crate) fn unknown_type(shape: &Json) -> Option<String> {
    match shape {
        Json::Array(items) => items.iter().find_map(unknown_type),
        Json::Object(keys) => keys.values().find_map(unknown_type),
        Json::String(name) => (!TYPES.contains(&name.as_str())).then(|| name.clone()),
        other => Some(other.to_string()),
    }
}

/// Checks JSON against a shape: a type's name, `[shape]`, or a map in which `key?` is optional.
pub(crate) fn check_shape(shape: &Json, json: &Json, path: &str) -> Result<(), String> {
    match (shape, json) {
        (Json::Array(shapes), Json::Array(items)) => {
            items.iter().enumerate().try_for_each(|(index, item)| {
                shapes.iter().try_for_each(|it| check_shape(it, item, &format!("{path}[{index}]")))
            })
        }
        (Json::Object(shapes), Json::Object(_)) => shapes.iter().try_for_each(|(key, shape)| {
            let name = key.trim_end_matches('?');
            match &json[name] {
                Json::Null if name != key => Ok(()),
                Json::Null => Err(format!("{path} lacks `{name}`")),
                value => check_shape(shape, value, &format!("{path}.{name}")),
            }
        }),
        (Json::Array(_), _) => Err(format!("{path} is not an array")),
        (Json::Object(_), _) => Err(format!("{path} is not an object")),
        (_, Json::String(_)) if shape == "string" => Ok(()),
        (_, Json::Bool(_)) if shape == "boolean" => Ok(()),
        (_, Json::Number(number)) if shape == "integer" && !number.is_f64() => Ok(()),
        _ if shape == "any" => Ok(()),
        _ => Err(format!("{path} is not of type {shape}")),
    }
}
