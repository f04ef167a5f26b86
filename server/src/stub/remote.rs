//! The conversation with a stub, in which the server plays the debugger.

use std::fs::File;
use std::io::{self, Write};
use std::net::TcpStream;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use lanewise_protocol::frame::{INTERRUPT, expand_runs, unescape};
use nix::sys::signal::{SIGINT, kill};
use nix::sys::socket::{setsockopt, sockopt};
use nix::sys::time::TimeVal;
use nix::unistd::Pid;

use super::config::{Config, Context, Interrupt};
use super::start;
use crate::child::{Child, printable};
use crate::process::{Error, Result, ThreadId};
use crate::transport::{Incoming, PacketStream, is_readable_within};

/// The longest `qXfer` document, and the most console output that waits to be taken.
pub(super) const MAX_DOCUMENT_BYTES: usize = 4 << 20;
/// What every stub can take in one packet.
const MIN_PACKET_BYTES: usize = 256;
/// Room in a packet for everything but its data.
const HEADER_BYTES: usize = 96;

pub(super) struct Remote {
    stream: PacketStream,
    child: Option<Child>,
    interrupter: Interrupter,
    /// The same socket, whatever its kind, for TCP's options.
    socket: TcpStream,
    timeout: Duration,
    packet_bytes: usize,
    /// The thread that `Hg` last chose, until the stub moves.
    selected: Option<ThreadId>,
    /// What has come in `O` packets.
    output: Vec<u8>,
    /// Why the conversation is over. After a timeout, a late reply would be taken for that of another request.
    failure: Option<String>,
}

/// Asks a running stub to stop, from any thread.
#[derive(Clone)]
pub(super) enum Interrupter {
    Byte(Arc<File>),
    Signal(Pid),
}

impl Interrupter {
    pub(super) fn interrupt(&self) -> Result<()> {
        match self {
            Self::Byte(socket) => Ok(socket.as_ref().write_all(&[INTERRUPT])?),
            Self::Signal(process) => Ok(kill(*process, SIGINT)?),
        }
    }
}

impl Remote {
    pub(super) fn start(config: &Config, context: &Context) -> Result<Self> {
        let (connection, child) = start::connect(config, context)?;
        let timeout = TimeVal::new(context.timeout.as_secs() as _, 0);
        setsockopt(&connection, sockopt::SendTimeout, &timeout)?;
        let interrupter = match (config.interrupt, &child) {
            (Interrupt::Signal, Some(child)) => Interrupter::Signal(child.id()),
            _ => Interrupter::Byte(connection.output.try_clone()?.into()),
        };
        Ok(Self {
            socket: OwnedFd::from(connection.output.try_clone()?).into(),
            stream: PacketStream::to_stub(connection),
            child,
            interrupter,
            timeout: context.timeout,
            packet_bytes: MIN_PACKET_BYTES,
            selected: None,
            output: Vec::new(),
            failure: None,
        })
    }

    pub(super) fn set_packet_bytes(&mut self, bytes: usize) {
        self.packet_bytes = bytes.clamp(MIN_PACKET_BYTES, 64 << 10);
    }

    /// How many bytes fit in one packet, as hex.
    pub(super) fn piece_bytes(&self) -> usize {
        (self.packet_bytes - HEADER_BYTES) / 2
    }

    pub(super) fn stop_acknowledging(&mut self) {
        self.stream.stop_acknowledging();
    }

    pub(super) fn interrupter(&self) -> &Interrupter {
        &self.interrupter
    }

    pub(super) fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// Adds a sentence of the server's own to the stub's output.
    pub(super) fn tell_user(&mut self, sentence: &str) {
        self.output.extend(format!("lanewise: {}\n", printable(sentence)).bytes());
    }

    /// Fails if the conversation is over.
    pub(super) fn check(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |reason| Err(Error::other(reason)))
    }

    /// Ends the conversation, for a reason that the caller has found.
    pub(super) fn fail(&mut self, error: &Error) {
        self.give_up(error.to_string());
    }

    fn give_up(&mut self, reason: String) -> Error {
        Error::other(self.failure.get_or_insert(reason))
    }

    fn lost(&mut self, error: &io::Error) -> Error {
        let reason = match self.child.as_ref().and_then(Child::await_exit) {
            Some(how) => format!("the stub has ended ({how})"),
            None => format!("the connection to the stub is lost: {error}"),
        };
        self.give_up(reason)
    }

    pub(super) fn send(&mut self, request: &str) -> Result<()> {
        self.check()?;
        self.stream.send(request.as_bytes()).map_err(|error| self.lost(&error))
    }

    /// The next packet that is not output, if it comes in time.
    pub(super) fn receive_within(&mut self, timeout: Duration) -> Result<Option<Vec<u8>>> {
        self.check()?;
        let (start, mut is_late) = (Instant::now(), false);
        loop {
            let left = timeout.saturating_sub(start.elapsed());
            match self.stream.take().map_err(|error| self.lost(&error))? {
                Some(Incoming::Packet(payload)) => {
                    let payload = expand_runs(&payload).and_then(|it| unescape(&it));
                    let payload = payload.map_err(|error| {
                        self.give_up(format!("the stub sent a bad packet: {error}"))
                    })?;
                    match payload.strip_prefix(b"O").map(hex::decode) {
                        Some(Ok(_)) if self.output.len() > MAX_DOCUMENT_BYTES => {
                            return Err(self.give_up(format!(
                                "the stub printed over {MAX_DOCUMENT_BYTES} bytes at once"
                            )));
                        }
                        Some(Ok(text)) => self.output.extend(text),
                        _ => return Ok(Some(payload)),
                    }
                }
                Some(Incoming::Oversized) => {
                    return Err(self.give_up("the stub sent a packet of over 16 MiB".into()));
                }
                Some(Incoming::Interrupt) => {}
                None if is_late || !is_readable_within(&self.stream, left) => return Ok(None),
                None => {
                    self.stream.fill().map_err(|error| self.lost(&error))?;
                    // A stub that writes its `+` and its reply apart would wait 40 ms for TCP's own acknowledgement.
                    #[cfg(target_os = "linux")]
                    let _ = std::os::linux::net::TcpStreamExt::set_quickack(&self.socket, true);
                    is_late = left.is_zero();
                }
            }
        }
    }

    /// The reply that is due. `what` names its request, for the error if none comes.
    pub(super) fn receive(&mut self, what: &str) -> Result<Vec<u8>> {
        let timeout = self.timeout;
        let reply = self.receive_within(timeout)?;
        reply.ok_or_else(|| {
            self.give_up(format!("the stub did not answer {what:.20} within {timeout:?}"))
        })
    }

    /// The reply, whatever it is.
    pub(super) fn ask(&mut self, request: &str) -> Result<String> {
        self.send(request)?;
        Ok(String::from_utf8_lossy(&self.receive(request)?).into())
    }

    /// Sends a request whose only good reply is `OK`.
    pub(super) fn ask_ok(&mut self, request: &str) -> Result<()> {
        match self.ask(request)? {
            reply if reply == "OK" => Ok(()),
            reply => Err(refused(request, &reply)),
        }
    }

    /// Sends a request whose reply is bytes in hex. A register's unknown digits count as zeros.
    pub(super) fn ask_hex(&mut self, request: &str) -> Result<Vec<u8>> {
        let reply = self.ask(request)?;
        let bytes = hex::decode(reply.replace('x', "0")).ok().filter(|it| !it.is_empty());
        bytes.ok_or_else(|| refused(request, &reply))
    }

    /// Reads a whole `qXfer` document.
    pub(super) fn download(&mut self, object: &str, annex: &str) -> Result<Vec<u8>> {
        let mut document = Vec::new();
        while document.len() < MAX_DOCUMENT_BYTES {
            let request = format!("qXfer:{object}:read:{annex}:{:x},3f0", document.len());
            self.send(&request)?;
            match &self.receive(&request)?[..] {
                [b'l', last @ ..] => return Ok([&document, last].concat()),
                [b'm', piece @ ..] if !piece.is_empty() => document.extend(piece),
                reply => return Err(refused(&request, &String::from_utf8_lossy(reply))),
            }
        }
        Err(Error::other(format!(
            "the stub's {object} document is longer than {MAX_DOCUMENT_BYTES} bytes"
        )))
    }

    /// Makes `thread` the one that requests are about.
    pub(super) fn select(&mut self, thread: ThreadId) -> Result<()> {
        if self.selected.take() != Some(thread) {
            self.ask_ok(&format!("Hg{:x}", thread.0))?;
        }
        self.selected = Some(thread);
        Ok(())
    }

    /// The stub has stopped anew. If it has only one thread, that needs no selecting.
    pub(super) fn note_stop(&mut self, only_thread: Option<ThreadId>) {
        self.selected = only_thread;
    }
}

impl AsFd for Remote {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

/// The error for a reply that is not the one wanted, in the stub's own words if it gave any.
pub(super) fn refused(request: &str, reply: &str) -> Error {
    let sentence = match reply.strip_prefix('E').map(|rest| rest.split_once(';')) {
        Some(Some((_, digits))) => {
            hex::decode(digits).ok().map(|it| String::from_utf8_lossy(&it).into())
        }
        _ => reply.strip_prefix("E.").map(String::from),
    };
    let reply: String = reply.chars().take(20).collect();
    Error::other(printable(
        &sentence.unwrap_or_else(|| format!("the stub answered {request:.20} with {reply:?}")),
    ))
}

pub(super) fn number(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// The value of `key` among `key:value;` pairs.
pub(super) fn value_of<'a>(key: &str, pairs: &'a str) -> Option<&'a str> {
    pairs.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix(':'))
}
