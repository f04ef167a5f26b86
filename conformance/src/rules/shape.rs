//! The JSON that clients' parsers accept, as tables. One wrong key voids a whole message.
//!
//! These do not share the protocol crate's serde types, so that a slip in those cannot hide itself.

use std::collections::HashSet;

use lanewise_protocol::Dialect;
use serde_json::Value;

use super::findings::{Check, require};
use super::text::{is_hex_bytes, quote};
use Need::{Optional, Required};
use Shape::{Array, Bool, Hex, I64, Map, Object, Text, U32, U64};

#[derive(Clone, Copy)]
pub(super) enum Shape {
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
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Required,
    /// The key may be absent or `null`.
    Optional,
}

const BY_NAME: Shape = Object(&[("function_name", Required, Text), ("shlib", Optional, Text)]);
const BY_ADDRESS: Shape = Object(&[("load_address", Required, U64)]);

const BREAKPOINT: Shape = Object(&[
    ("identifier", Required, I64),
    ("by_name", Optional, BY_NAME),
    ("by_address", Optional, BY_ADDRESS),
    ("symbol_names", Required, Array(&Text)),
]);
const CONNECT_INFO: Shape = Object(&[
    ("connect_url", Required, Text),
    ("platform_name", Required, Text),
    ("triple", Required, Text),
    ("synchronous", Required, Bool),
    ("exe_path", Optional, Text),
]);
const ACTIONS: Shape = Object(&[
    ("plugin_name", Required, Text),
    ("session_name", Required, Text),
    ("identifier", Required, I64),
    ("breakpoints", Required, Array(&BREAKPOINT)),
    ("connect_info", Optional, CONNECT_INFO),
]);

const FORK_BREAKPOINT: Shape = Object(&[
    ("identifier", Required, U32),
    ("name_info", Optional, BY_NAME),
    ("addr_info", Optional, BY_ADDRESS),
    ("symbol_names", Required, Array(&Text)),
]);
const FORK_CONNECT_INFO: Shape = Object(&[
    ("connect_url", Required, Text),
    ("platform_name", Optional, Text),
    ("triple", Optional, Text),
    ("synchronous", Required, Bool),
    ("exe_path", Optional, Text),
    ("copy_cpu_breakpoints_during_attaching", Required, Bool),
]);
const FORK_ACTIONS: Shape = Object(&[
    ("plugin_name", Required, Text),
    ("session_name", Required, Text),
    ("identifier", Required, U32),
    ("breakpoints", Required, Array(&FORK_BREAKPOINT)),
    ("connect_info", Optional, FORK_CONNECT_INFO),
    ("symbol_names", Required, Array(&Text)),
    ("stop_id", Optional, U32),
    ("wait_for_gpu_process_to_stop", Required, Bool),
    ("load_libraries", Required, Bool),
    ("resume_gpu_process", Required, Bool),
    ("wait_for_gpu_process_to_resume", Required, Bool),
]);

/// The keys of a hit's reply, apart from its actions.
pub(super) const HIT: Shape =
    Object(&[("disable_bp", Required, Bool), ("auto_resume_native", Required, Bool)]);

const SECTION: Shape =
    Object(&[("names", Required, Array(&Text)), ("load_address", Required, U64)]);
const LIBRARY: Shape = Object(&[
    ("pathname", Required, Text),
    ("load", Required, Bool),
    ("uuid", Optional, Text),
    ("load_address", Optional, U64),
    ("loaded_sections", Optional, Array(&SECTION)),
    ("file_offset", Optional, U64),
    ("file_size", Optional, U64),
    ("native_memory_address", Optional, U64),
    ("native_memory_size", Optional, U64),
]);
pub(super) const LIBRARIES: Shape = Object(&[("library_infos", Required, Array(&LIBRARY))]);

/// The keys of both dialects: a device's connection need not say which it speaks.
pub(super) const SETTINGS: Shape = Object(&[
    ("dyld_plugin_name", Optional, Text),
    ("accelerator_plugin_name", Optional, Text),
    ("send_dyld_packet_to_accelerator", Optional, Bool),
    ("gpu_plugin_name", Optional, Text),
    ("send_dyld_packet_to_gpu", Optional, Bool),
]);

const SPACES: Shape = Array(&Object(&[
    ("name", Required, Text),
    ("space_id", Required, U64),
    ("is_thread_specific", Required, Bool),
]));

const THREADS: Shape = Array(&Object(&[
    ("tid", Required, U64),
    ("signal", Optional, U32),
    ("name", Optional, Text),
    ("reason", Optional, Text),
    ("description", Optional, Text),
    ("registers", Optional, Map(&Hex)),
    ("memory", Optional, Array(&Object(&[("address", Required, U64), ("bytes", Required, Hex)]))),
]));

impl Shape {
    pub(super) fn check(self, value: &Value) -> Check {
        self.mismatch(value).map_or(Ok(()), |(path, why)| match path.trim_start_matches('.') {
            "" => Err(format!("the JSON {why}")),
            path => Err(format!("{} {why}", quote(path))),
        })
    }

    /// The path to the first value that is wrong, and how it is wrong.
    fn mismatch(self, value: &Value) -> Option<(String, String)> {
        let within = |step: &dyn std::fmt::Display, (path, why): (String, String)| {
            (format!(".{step}{path}"), why)
        };
        let (valid, expected) = match (self, value) {
            (Array(item), Value::Array(items)) => {
                let mut items = items.iter().enumerate();
                return items.find_map(|(index, it)| Some(within(&index, item.mismatch(it)?)));
            }
            (Map(item), Value::Object(map)) => {
                return map.iter().find_map(|(key, it)| Some(within(key, item.mismatch(it)?)));
            }
            (Object(fields), Value::Object(map)) => {
                return fields.iter().find_map(|&(key, need, shape)| match (map.get(key), need) {
                    (None | Some(Value::Null), Optional) => None,
                    (None, Required) => Some((format!(".{key}"), "is missing".to_owned())),
                    (Some(field), _) => Some(within(&key, shape.mismatch(field)?)),
                });
            }
            (Array(_), _) => (false, "an array"),
            (Map(_) | Object(_), _) => (false, "an object"),
            (Bool, _) => (value.is_boolean(), "a boolean"),
            (Text, _) => (value.is_string(), "a string"),
            (Hex, _) => (value.as_str().is_some_and(is_hex_bytes), "bytes in hex"),
            (I64, _) => (value.is_i64(), "a signed 64-bit integer"),
            (U32, _) => {
                (value.as_u64().is_some_and(|it| it >> 32 == 0), "an unsigned 32-bit integer")
            }
            (U64, _) => (value.is_u64(), "an unsigned integer"),
        };
        (!valid)
            .then(|| (String::new(), format!("is {}, not {expected}", quote(value.to_string()))))
    }
}

pub(super) fn from_hex(text: &str) -> Check<Value> {
    let bytes = hex::decode(text).map_err(|_| format!("{} is not JSON in hex", quote(text)))?;
    serde_json::from_slice(&bytes)
        .map_err(|error| format!("{} is not JSON: {error}", quote(&bytes)))
}

/// The items of an array, and none of anything else.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn distinct(array: &Value, key: &str) -> Check {
    let mut seen = HashSet::new();
    for value in items(array).iter().map(|item| &item[key]) {
        require!(seen.insert(value), "two entries have the `{key}` {}", quote(value.to_string()));
    }
    Ok(())
}

pub(super) fn threads(json: &Value) -> Check {
    THREADS.check(json)?;
    for thread in items(json) {
        require!(thread["tid"] != 0, "a thread has the id 0, which means \"any thread\"");
        let mut numbers = thread["registers"].as_object().into_iter().flat_map(|map| map.keys());
        require!(numbers.all(|it| it.parse::<u32>().is_ok()), "a register's number is not decimal");
    }
    distinct(json, "tid")
}

pub(super) fn spaces(json: &Value) -> Check {
    SPACES.check(json)?;
    distinct(json, "space_id")?;
    distinct(json, "name")
}

pub(super) fn actions(json: &Value, dialect: Dialect) -> Check {
    let (shape, [by_name, by_address]) = match dialect {
        Dialect::Upstream => (ACTIONS, ["by_name", "by_address"]),
        Dialect::Fork => (FORK_ACTIONS, ["name_info", "addr_info"]),
    };
    shape.check(json)?;
    for breakpoint in items(&json["breakpoints"]) {
        let one = breakpoint[by_name].is_null() != breakpoint[by_address].is_null();
        require!(one, "a breakpoint needs exactly one of `{by_name}` and `{by_address}`");
    }
    if dialect == Dialect::Fork {
        let waits = json["wait_for_gpu_process_to_stop"] == true
            || json["wait_for_gpu_process_to_resume"] == true;
        require!(!waits || !json["stop_id"].is_null(), "the actions wait, but have no `stop_id`");
    }
    Ok(())
}
