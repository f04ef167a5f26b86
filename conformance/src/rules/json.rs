//! What the rules ask of JSON beyond its shape.

use std::collections::HashSet;

use serde_json::Value;

use super::findings::{Check, require};
use super::text::quote;
use crate::dialect::{OLD_SPACE_ID, SPACE_ID, Traits};
use crate::shape::Need::{Optional, Required};
use crate::shape::Shape::{self, Array, Hex, Map, Object, Text, U32, U64};

const THREADS: Shape = Array(&Object(&[
    ("tid", Required, U64),
    ("signal", Optional, U32),
    ("name", Optional, Text),
    ("reason", Optional, Text),
    ("description", Optional, Text),
    ("registers", Optional, Map(&Hex)),
    ("memory", Optional, Array(&Object(&[("address", Required, U64), ("bytes", Required, Hex)]))),
]));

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

pub(super) fn spaces(json: &Value, traits: &Traits) -> Check {
    traits.shapes.spaces.check(json)?;
    distinct(json, if json[0].get(SPACE_ID).is_some() { SPACE_ID } else { OLD_SPACE_ID })?;
    distinct(json, "name")
}

pub(super) fn actions(json: &Value, traits: &Traits) -> Check {
    let Traits { by_name, by_address, .. } = traits;
    traits.shapes.actions.check(json)?;
    for breakpoint in items(&json["breakpoints"]) {
        let one = breakpoint[by_name].is_null() != breakpoint[by_address].is_null();
        require!(one, "a breakpoint needs exactly one of `{by_name}` and `{by_address}`");
    }
    let waits = json["wait_for_gpu_process_to_stop"] == true
        || json["wait_for_gpu_process_to_resume"] == true;
    require!(
        !traits.synchronises || !waits || !json["stop_id"].is_null(),
        "the actions wait, but have no `stop_id`"
    );
    Ok(())
}
