//! The questions that take several packets: threads, memory and `qXfer` objects.

use lanewise_protocol::frame::unescape;

use crate::engine::connections::{Connections, is_error};
use crate::engine::ending::{Ending, Outcome, clause};
use crate::stop::parse_thread;
use crate::traffic::excerpt;

/// How many pages a list or an object may have.
pub(super) const MAX_PAGES: usize = 4096;
/// How large a list or an object may be, in bytes.
const MAX_PAGED_BYTES: usize = 4 << 20;
/// The most memory that one packet carries: small enough for the smallest stubs.
const CHUNK: usize = 128;

pub(super) fn endless(what: &str) -> Ending {
    Ending::from(format!("the pages of {what} never end"))
        .amend(|it| it.clause = Some(clause::PAGING_ENDS.to_owned()))
}

pub(in crate::engine) fn threads(connections: &mut Connections) -> Outcome<Vec<u64>> {
    let mut threads = Vec::new();
    let mut request = "qfThreadInfo";
    for _ in 0..MAX_PAGES {
        let reply = connections.ask(request)?;
        let page = match reply.split_first() {
            Some((b'l', _)) => return Ok(threads),
            // Without the packet, a client takes the thread that stopped as the only one.
            None if threads.is_empty() => {
                return Ok(vec![connections.current().stopped_thread().unwrap_or(1)]);
            }
            Some((b'm', ids)) => {
                String::from_utf8_lossy(ids).split(',').map(parse_thread).collect()
            }
            _ => None::<Vec<u64>>,
        };
        threads.extend(
            page.ok_or_else(|| Ending::wrong_reply(request, "m and thread ids, or l", &reply))?,
        );
        if threads.len() > MAX_PAGED_BYTES / size_of::<u64>() {
            break;
        }
        request = "qsThreadInfo";
    }
    Err(endless("the thread list"))
}

/// Aims the next register packet at a thread, and returns what to append to it.
pub(in crate::engine) fn select(
    connections: &mut Connections,
    thread: Option<u64>,
) -> Outcome<String> {
    connections.interrupt()?;
    let thread = thread.or(connections.current().stopped_thread());
    if connections.current().thread_suffix {
        let thread = match thread {
            Some(thread) => thread,
            None => threads(connections)?.first().copied().unwrap_or(1),
        };
        return Ok(format!(";thread:{thread:x};"));
    }
    if let Some(thread) = thread {
        let request = format!("Hg{thread:x}");
        let reply = connections.ask(&request)?;
        if is_error(&reply) {
            return Err(Ending::wrong_reply(request, "OK", &reply));
        }
    }
    Ok(String::new())
}

/// Reads a whole `qXfer` object.
pub(in crate::engine) fn xfer(
    connections: &mut Connections,
    object: &str,
    annex: &str,
    page: Option<u64>,
) -> Outcome<Vec<u8>> {
    let mut data = Vec::new();
    let page = page.unwrap_or(0xfff);
    for _ in 0..MAX_PAGES {
        let request = format!("qXfer:{object}:read:{annex}:{:x},{page:x}", data.len());
        let reply = connections.ask(&request)?;
        let (Some(&kind @ (b'm' | b'l')), Some(Ok(piece))) =
            (reply.first(), reply.get(1..).map(unescape))
        else {
            return Err(Ending::wrong_reply(request, "m or l, and escaped data", &reply));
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

pub(in crate::engine) fn parse_xml(text: &str) -> Outcome<roxmltree::Document<'_>> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    roxmltree::Document::parse_with_options(text, options).map_err(|error| {
        format!("the XML is not well formed: {}", excerpt(error.to_string().as_bytes())).into()
    })
}

/// Reads memory, or returns `None` if some of it is refused. `suffix` names an address space.
pub(in crate::engine) fn try_read(
    connections: &mut Connections,
    address: u64,
    size: usize,
    suffix: &str,
) -> Outcome<Option<Vec<u8>>> {
    let mut data = Vec::new();
    while data.len() < size {
        let (at, wanted) = (address.wrapping_add(data.len() as u64), CHUNK.min(size - data.len()));
        let request = format!("m{at:x},{wanted:x}{suffix}");
        let reply = connections.ask(&request)?;
        match hex::decode(&reply) {
            Ok(piece) if (1..=wanted).contains(&piece.len()) => data.extend(piece),
            _ if is_error(&reply) => return Ok(None),
            _ => {
                let expected = format!("up to {wanted} bytes in hex");
                return Err(Ending::wrong_reply(request, &expected, &reply));
            }
        }
    }
    Ok(Some(data))
}

pub(in crate::engine) fn read(
    connections: &mut Connections,
    address: u64,
    size: usize,
    suffix: &str,
) -> Outcome<Vec<u8>> {
    try_read(connections, address, size, suffix)?.ok_or_else(|| {
        format!("the server refuses to read {size} bytes at {address:#x}{suffix}").into()
    })
}

pub(in crate::engine) fn write(
    connections: &mut Connections,
    address: u64,
    data: &[u8],
    suffix: &str,
) -> Outcome<()> {
    data.chunks(CHUNK).enumerate().try_for_each(|(index, piece)| {
        let at = address.wrapping_add((index * CHUNK) as u64);
        connections.ask_ok(format!("M{at:x},{:x}:{}{suffix}", piece.len(), hex::encode(piece)))
    })
}
