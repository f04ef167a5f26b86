//! The numbers and references that the editor sees. Each lldb-dap counts from 1, so theirs would collide.

use std::collections::HashMap;

use serde_json::Value;

use super::wire::Side;

const NUMBERS: [&str; 7] = [
    "threadId",
    "frameId",
    "variablesReference",
    "sourceReference",
    "locationReference",
    "declarationLocationReference",
    "valueLocationReference",
];
/// These are strings, and the device's get a prefix.
const REFERENCES: [&str; 4] =
    ["memoryReference", "instructionPointerReference", "instructionReference", "dataId"];
pub(super) const DEVICE_PREFIX: &str = "gpu:";
/// The lists whose items have a number under `id`.
const NUMBERED_LISTS: [&str; 2] = ["threads", "stackFrames"];

/// A frame of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LaneFrame {
    /// As the device numbers it.
    pub(super) thread: u64,
    pub(super) index: u64,
}

/// What a number of the editor's stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Meaning {
    /// A number of an lldb-dap's.
    Adapter(Side, u64),
    /// A frame's warp scope, or the lanes of one variable in it.
    Warp(LaneFrame, Option<usize>),
}

#[derive(Default)]
pub(super) struct Ids {
    /// The editor's number is the index plus 1, since 0 means none.
    meanings: Vec<Meaning>,
    numbers: HashMap<Meaning, u64>,
}

impl Ids {
    pub(super) fn number(&mut self, meaning: Meaning) -> u64 {
        *self.numbers.entry(meaning).or_insert_with(|| {
            self.meanings.push(meaning);
            self.meanings.len() as u64
        })
    }

    pub(super) fn meaning(&self, number: &Value) -> Option<Meaning> {
        self.meanings.get(usize::try_from(number.as_u64()?).ok()?.checked_sub(1)?).copied()
    }

    /// Translates what an lldb-dap has sent.
    pub(super) fn for_editor(&mut self, side: Side, mut body: Value) -> Value {
        visit(&mut body, false, &mut |field| match field {
            Field::Number(value) => {
                if let Some(number @ 1..) = value.as_u64() {
                    *value = self.number(Meaning::Adapter(side, number)).into();
                }
            }
            Field::Reference(text) if side == Side::Device => text.insert_str(0, DEVICE_PREFIX),
            Field::Reference(_) => {}
        });
        body
    }

    /// Translates a request's arguments, and says which side they name, if any.
    pub(super) fn for_adapter(&self, mut arguments: Value) -> (Option<Side>, Value) {
        let mut named = None;
        visit(&mut arguments, false, &mut |field| match field {
            Field::Number(value) => {
                if let Some(Meaning::Adapter(side, number)) = self.meaning(value) {
                    (named, *value) = (Some(side), number.into());
                }
            }
            Field::Reference(text) => match text.strip_prefix(DEVICE_PREFIX) {
                Some(rest) => (named, *text) = (Some(Side::Device), rest.into()),
                None => named = Some(Side::Host),
            },
        });
        (named, arguments)
    }
}

enum Field<'a> {
    Number(&'a mut Value),
    Reference(&'a mut String),
}

fn visit(value: &mut Value, has_id: bool, translate: &mut impl FnMut(Field)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, has_id, translate)),
        Value::Object(fields) => {
            for (key, value) in fields {
                let key = key.as_str();
                match value {
                    Value::String(text) if REFERENCES.contains(&key) => {
                        translate(Field::Reference(text))
                    }
                    _ if NUMBERS.contains(&key) || has_id && key == "id" => {
                        translate(Field::Number(value))
                    }
                    _ => visit(value, NUMBERED_LISTS.contains(&key), translate),
                }
            }
        }
        _ => {}
    }
}
