//! Finds which lane of a fixture kernel a thread is, from the tag that it passes to each waypoint.

use std::ops::Range;

use super::halt::Outcome;
use super::session::Session;
use super::stop::Stop;

const TAGS: Range<u64> = 0x5a10_0001..0x5a20_0000;
const TAG_BYTES: usize = 4;
/// A wider register is a whole warp's, with a word for each lane, as on AMD's and Intel's GPUs.
const MAX_SCALAR_BYTES: usize = 8;

impl Session<'_> {
    pub(super) fn lane(&mut self, thread: u64) -> Outcome<Option<u64>> {
        let mut registers = self.registers()?.to_vec();
        // Whichever register held the last tag probably holds this one.
        let likely = self.peer().tag_register;
        registers
            .sort_by_key(|it| (Some(it.number) != likely, it.generic.as_deref() != Some("arg1")));
        let mut slot = None;
        for register in registers.iter().filter(|it| it.size >= TAG_BYTES) {
            let Some(mut bytes) = self.try_read_register(register, Some(thread))? else { continue };
            if register.size > MAX_SCALAR_BYTES {
                if slot.is_none() {
                    slot = Some(self.slot_in_warp(thread)?);
                }
                let word = slot.flatten().and_then(|it| bytes.chunks_exact(TAG_BYTES).nth(it));
                bytes = word.unwrap_or_default().to_vec();
            }
            let value = self.number(bytes)? & u64::from(u32::MAX);
            if TAGS.contains(&value) {
                self.peer().tag_register = Some(register.number);
                return Ok(Some(value - TAGS.start));
            }
        }
        Ok(None)
    }

    /// The fork's `lane` key, if the thread has one.
    fn slot_in_warp(&mut self, thread: u64) -> Outcome<Option<usize>> {
        let stop = Stop::parse(&self.ask(format!("qThreadStopInfo{thread:x}"))?);
        Ok(stop.and_then(|it| it.key("lane")?.parse().ok()))
    }
}
