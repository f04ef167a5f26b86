//! The handshake, and what a debugger asks of a stopped target: threads, memory and `qXfer` objects.

use std::collections::BTreeMap;

use lanewise_protocol::frame::unescape;

use super::halt::{Blame, Halt, Outcome, clause};
use super::session::{Session, fields, is_error};
use super::stop::{Stop, parse_thread};

/// How many pages a list or an object may have.
pub(super) const MAX_PAGES: usize = 4096;
/// How large a list or an object may be, in bytes.
const MAX_PAGED_BYTES: usize = 4 << 20;
/// The most memory that one packet carries: small enough for the smallest stubs.
const CHUNK: usize = 128;

pub(super) fn endless(what: &str) -> Halt {
    Halt::from(format!("the pages of {what} never end"))
        .amend(|it| it.clause = Some(clause::PAGING_ENDS.to_owned()))
}

impl Session<'_> {
    /// The part of LLDB's opening that changes how later packets are read.
    pub(super) fn handshake(&mut self, keep_acks: bool) -> Outcome<()> {
        self.send_raw(b"+");
        if !keep_acks {
            self.ask("QStartNoAckMode")?;
        }
        self.ask("qSupported:xmlRegisters=i386,arm,mips,arc;swbreak+;hwbreak+")?;
        if !keep_acks {
            self.ask("QThreadSuffixSupported")?;
        }
        Ok(())
    }

    /// Shakes hands, and asks why the target stopped.
    pub(super) fn greet(&mut self, keep_acks: bool) -> Outcome<()> {
        let is_plugins = self.host.is_some_and(|host| host != self.current);
        let shaken = self.handshake(keep_acks);
        shaken.blame(if is_plugins { clause::DEVICE_REACHABLE } else { clause::HANDSHAKE })?;
        let stopped = self.ask("?").and_then(|reply| match Stop::parse(&reply) {
            Some(stop) if !stop.is_exit() => Ok(()),
            _ => Err(Halt::wrong_reply("?", "a stop reply, S or T", &reply)),
        });
        stopped.blame(if is_plugins { clause::DEVICE_STOPPED } else { clause::FIRST_STOP })
    }

    pub(super) fn supports(&mut self, feature: &str) -> bool {
        self.peer().features.split(';').any(|it| it.strip_suffix('+') == Some(feature))
    }

    pub(super) fn feature(&mut self, name: &str) -> Option<String> {
        let mut values = self.peer().features.split(';').filter_map(|it| it.split_once('='));
        values.find(|it| it.0 == name).map(|it| it.1.to_owned())
    }

    pub(super) fn threads(&mut self) -> Outcome<Vec<u64>> {
        let mut threads = Vec::new();
        let mut request = "qfThreadInfo";
        for _ in 0..MAX_PAGES {
            let reply = self.ask(request)?;
            let page = match reply.split_first() {
                Some((b'l', _)) => return Ok(threads),
                // Without the packet, a client takes the thread that stopped as the only one.
                None if threads.is_empty() => return Ok(vec![self.stopped_thread().unwrap_or(1)]),
                Some((b'm', ids)) => {
                    String::from_utf8_lossy(ids).split(',').map(parse_thread).collect()
                }
                _ => None::<Vec<u64>>,
            };
            threads.extend(
                page.ok_or_else(|| Halt::wrong_reply(request, "m and thread ids, or l", &reply))?,
            );
            if threads.len() > MAX_PAGED_BYTES / size_of::<u64>() {
                break;
            }
            request = "qsThreadInfo";
        }
        Err(endless("the thread list"))
    }

    pub(super) fn stopped_thread(&mut self) -> Option<u64> {
        self.peer().stop.as_ref()?.thread()
    }

    /// Reads a whole `qXfer` object.
    pub(super) fn xfer(
        &mut self,
        object: &str,
        annex: &str,
        page: Option<u64>,
    ) -> Outcome<Vec<u8>> {
        let mut data = Vec::new();
        let page = page.unwrap_or(0xfff);
        for _ in 0..MAX_PAGES {
            let request = format!("qXfer:{object}:read:{annex}:{:x},{page:x}", data.len());
            let reply = self.ask(&request)?;
            let (Some(&kind @ (b'm' | b'l')), Some(Ok(piece))) =
                (reply.first(), reply.get(1..).map(unescape))
            else {
                return Err(Halt::wrong_reply(request, "m or l, and escaped data", &reply));
            };
            data.extend(piece);
            if kind == b'l' {
                return Ok(data);
            } else if data.len() > MAX_PAGED_BYTES {
                break;
            }
        }
        Err(endless(&format!("qXfer:{object}")))
    }

    /// Reads memory, or returns `None` if some of it is refused. `suffix` names an address space.
    pub(super) fn try_read(
        &mut self,
        address: u64,
        size: usize,
        suffix: &str,
    ) -> Outcome<Option<Vec<u8>>> {
        let mut data = Vec::new();
        while data.len() < size {
            let (at, wanted) =
                (address.wrapping_add(data.len() as u64), CHUNK.min(size - data.len()));
            let request = format!("m{at:x},{wanted:x}{suffix}");
            let reply = self.ask(&request)?;
            match hex::decode(&reply) {
                Ok(piece) if (1..=wanted).contains(&piece.len()) => data.extend(piece),
                _ if is_error(&reply) => return Ok(None),
                _ => {
                    return Err(Halt::wrong_reply(
                        request,
                        &format!("up to {wanted} bytes in hex"),
                        &reply,
                    ));
                }
            }
        }
        Ok(Some(data))
    }

    pub(super) fn read(&mut self, address: u64, size: usize, suffix: &str) -> Outcome<Vec<u8>> {
        let data = self.try_read(address, size, suffix)?;
        data.ok_or_else(|| {
            format!("the server refuses to read {size} bytes at {address:#x}{suffix}").into()
        })
    }

    pub(super) fn write(&mut self, address: u64, data: &[u8], suffix: &str) -> Outcome<()> {
        data.chunks(CHUNK).enumerate().try_for_each(|(index, piece)| {
            let at = address.wrapping_add((index * CHUNK) as u64);
            self.ask_ok(format!("M{at:x},{:x}:{}{suffix}", piece.len(), hex::encode(piece)))
        })
    }

    /// Turns bytes in the target's order into big-endian ones, or back.
    pub(super) fn reorder(&mut self, mut bytes: Vec<u8>) -> Outcome<Vec<u8>> {
        for query in ["qProcessInfo", "qHostInfo"] {
            if self.peer().big_endian.is_none() {
                let info: BTreeMap<_, _> = fields(&self.ask(query)?).into_iter().collect();
                self.peer().big_endian = info.get("endian").map(|it| it == "big");
            }
        }
        if !*self.peer().big_endian.get_or_insert(false) {
            bytes.reverse();
        }
        Ok(bytes)
    }

    /// The number that bytes in the target's order stand for.
    pub(super) fn number(&mut self, bytes: Vec<u8>) -> Outcome<u64> {
        Ok(self.reorder(bytes)?.into_iter().fold(0, |number, byte| number << 8 | u64::from(byte)))
    }

    pub(super) fn read_number(&mut self, address: u64, size: usize, suffix: &str) -> Outcome<u64> {
        let bytes = self.read(address, size, suffix)?;
        self.number(bytes)
    }
}
