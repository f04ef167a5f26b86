//! Commands that read and write values, as the selected lane sees them.

use std::collections::BTreeMap;

use lanewise_plugin::process::{Error, Result};
use lanewise_simulator::Space;

use super::call::{Call, number};
use crate::control::Control;
use crate::expression::{Expression, Scope};
use crate::folding::{across_lanes, grouped};
use crate::memory::SPACES;
use crate::view::View;

const MAX_COUNT: u32 = 4096;
const BYTES_PER_LINE: usize = 16;

#[derive(Clone, Copy)]
enum Type {
    U8,
    U32,
    I32,
    F32,
    F64,
}

impl Type {
    fn named(name: &str) -> Result<Self> {
        match name {
            "u8" => Ok(Self::U8),
            "u32" => Ok(Self::U32),
            "i32" => Ok(Self::I32),
            "f32" => Ok(Self::F32),
            "f64" => Ok(Self::F64),
            _ => Err(Error::other(format!(
                "there is no type `{name}`: write u8, u32, i32, f32 or f64"
            ))),
        }
    }

    fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let word = bits as u32;
        match self {
            Self::U8 => format!("{word:02x}"),
            Self::U32 => format!("{word:#010x}"),
            Self::I32 => word.cast_signed().to_string(),
            Self::F32 => f32::from_bits(word).to_string(),
            Self::F64 => f64::from_bits(bits).to_string(),
        }
    }

    fn parse(self, word: &str) -> Result<Vec<u8>> {
        let bytes = match self {
            Self::U8 => u8::try_from(number(word)?).ok().map(|byte| vec![byte]),
            Self::U32 => Some(number(word)?.to_le_bytes().into()),
            Self::I32 => word.parse::<i32>().ok().map(|value| value.to_le_bytes().into()),
            Self::F32 => word.parse::<f32>().ok().map(|value| value.to_le_bytes().into()),
            Self::F64 => word.parse::<f64>().ok().map(|value| value.to_le_bytes().into()),
        };
        bytes.ok_or_else(|| Error::other(format!("`{word}` does not fit the type")))
    }
}

fn space(name: &str) -> Result<Space> {
    let found = SPACES.iter().find(|(known, _)| *known == name).map(|&(_, space)| space);
    found.ok_or_else(|| {
        Error::other(format!("there is no space `{name}`: write global, shared or private"))
    })
}

pub(super) fn read(view: &mut View, call: &Call) -> Result<String> {
    let (name, address, count, kind) = match *call.arguments {
        [name, address] => (name, address, "1", "u32"),
        [name, address, kind] if kind.starts_with(char::is_alphabetic) => {
            (name, address, "1", kind)
        }
        [name, address, count] => (name, address, count, "u32"),
        [name, address, count, kind] => (name, address, count, kind),
        _ => return Err(call.usage()),
    };
    let (address, count, kind) = (number(address)?, number(count)?, Type::named(kind)?);
    if !(1..=MAX_COUNT).contains(&count) {
        return Err(Error::other(format!("the count must be from 1 to {MAX_COUNT}")));
    }
    let mut bytes = vec![0; count as usize * kind.size()];
    let length = view.device.read_space(space(name)?, call.selected, address, &mut bytes)?;
    let line = |(row, bytes): (usize, &[u8])| {
        let values: Vec<_> =
            bytes.chunks_exact(kind.size()).map(|value| kind.show(value)).collect();
        format!("{name} {:#x}: {}\n", address as usize + row * BYTES_PER_LINE, values.join(" "))
    };
    let mut output: String = bytes[..length].chunks(BYTES_PER_LINE).enumerate().map(line).collect();
    if length < bytes.len() {
        output += &format!("There is no memory at {name} {:#x}.\n", address as usize + length);
    }
    Ok(output)
}

pub(super) fn write(view: &mut View, control: &mut Control, call: &Call) -> Result<String> {
    let [name, address, kind, values @ ..] = call.arguments else { return Err(call.usage()) };
    let (address, kind) = (number(address)?, Type::named(kind)?);
    let bytes = values.iter().map(|value| kind.parse(value)).collect::<Result<Vec<_>>>()?.concat();
    if bytes.is_empty() {
        return Err(call.usage());
    }
    view.device.write_space(space(name)?, call.selected, address, &bytes)?;
    control.forget_fault();
    Ok(format!("Wrote {} bytes at {name} {address:#x}.\n", bytes.len()))
}

pub(super) fn address(view: &mut View, call: &Call) -> Result<String> {
    let [name, address] = call.arguments else { return Err(call.usage()) };
    Ok(format!("{:#x}\n", view.device.to_flat(space(name)?, call.selected, number(address)?)?.0))
}

pub(super) fn print(view: &mut View, call: &Call) -> Result<String> {
    if call.arguments.is_empty() {
        return Err(call.usage());
    }
    let (selected, text) = (call.lane()?, call.arguments.join(" "));
    let expression: Expression = text.parse()?;
    let mates = view.live_mates(selected);
    let pcs = mates.iter().map(|&lane| Ok((view.device.lane(lane)?.pc, lane)));
    let mut values = BTreeMap::new();
    for (pc, lanes) in grouped(pcs.collect::<Result<Vec<_>>>()?) {
        let bound = expression.bind(view, pc);
        let show = |lane| Scope { view, lane }.show(bound.as_ref().map_err(Error::other)?);
        values.extend(lanes.into_iter().map(|lane| (lane.thread, show(lane))));
    }
    if values.values().all(Result::is_err) {
        values.remove(&selected.thread).ok_or_else(|| Error::other("the lane has exited"))??;
    }
    let cells = values
        .into_iter()
        .map(|(thread, value)| (thread.into(), value.unwrap_or_else(|error| format!("({error})"))));
    Ok(across_lanes(view.kernel()?.block, &text, &Vec::from_iter(cells)))
}

pub(super) fn tabulate(view: &mut View, call: &Call) -> Result<String> {
    let text = |word: &&str| String::from_utf8(hex::decode(word).ok()?).ok();
    let texts = call.arguments.iter().map(text).collect::<Option<Vec<_>>>().unwrap_or_default();
    let mates = view.live_mates(call.lane()?);
    let (heading, values) = texts
        .split_first()
        .filter(|(_, values)| values.len() == mates.len())
        .ok_or_else(|| call.usage())?;
    let cells = mates.iter().map(|lane| lane.thread.into()).zip(values.iter().cloned());
    Ok(across_lanes(view.kernel()?.block, heading, &Vec::from_iter(cells)))
}
