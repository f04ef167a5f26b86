//! Finds which lane of a fixture kernel a thread is, from the tag that it passes to each waypoint.

use std::ops::Range;

use crate::engine::client::Client;
use crate::engine::ending::Outcome;
use crate::stop::StopReply;

const TAGS: Range<u64> = 0x5a10_0001..0x5a20_0000;
const TAG_BYTES: usize = 4;
/// A wider register is a whole warp's, with a word for each lane, as on AMD's and Intel's GPUs.
const MAX_SCALAR_BYTES: usize = 8;

/// `likely` is the register that held the last tag, which probably holds this one.
pub(in crate::engine) fn lane(
    client: &mut Client,
    thread: u64,
    likely: &mut Option<usize>,
) -> Outcome<Option<u64>> {
    let mut registers = client.registers()?.to_vec();
    registers.sort_by_key(|it| (Some(it.number) != *likely, it.generic.as_deref() != Some("arg1")));
    let mut slot = None;
    for register in registers.iter().filter(|it| it.size >= TAG_BYTES) {
        let Some(bytes) = register.read(&mut client.connections, Some(thread))? else {
            continue;
        };
        let mut words = vec![&bytes[..]];
        if register.size > MAX_SCALAR_BYTES {
            if slot.is_none() {
                slot = Some(slot_in_warp(client, thread)?);
            }
            words = bytes.chunks_exact(TAG_BYTES).collect();
            // A thread that is a whole wave goes by the first of its lanes that has a tag.
            if slot.flatten().is_some() || client.connections.is_first_revision() {
                words =
                    vec![slot.flatten().and_then(|it| words.get(it).copied()).unwrap_or_default()];
            }
        }
        for word in words {
            let value = client.number(word.to_vec())? & u64::from(u32::MAX);
            if TAGS.contains(&value) {
                *likely = Some(register.number);
                return Ok(Some(value - TAGS.start));
            }
        }
    }
    Ok(None)
}

/// The fork's `lane` key, if the thread has one.
fn slot_in_warp(client: &mut Client, thread: u64) -> Outcome<Option<usize>> {
    let stop = StopReply::parse(&client.connections.ask(format!("qThreadStopInfo{thread:x}"))?);
    Ok(stop.and_then(|it| it.key("lane")?.parse().ok()))
}
