//! One open socket, split into frames.

use std::collections::VecDeque;
use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::time::Duration;

use lanewise_protocol::frame::{Decoder, Frame, run_growth};
use nix::sys::socket::{MsgFlags, Shutdown, recv, send, setsockopt, shutdown, sockopt};
use nix::sys::time::{TimeVal, TimeValLike};
use socket2::SockRef;

/// The largest packet that a server may send.
const MAX_PACKET: usize = 16 << 20;

/// Connects to a URL in any form that LLDB takes as `connect_url`, or to `HOST:PORT`.
pub fn dial(url: &str, timeout: Duration) -> io::Result<OwnedFd> {
    match url.split_once("://").unwrap_or(("connect", url)) {
        ("connect" | "tcp-connect", address) => {
            let mut result = Err(io::Error::other("the name has no address"));
            for address in address.trim_end_matches('/').to_socket_addrs()? {
                result = result.or_else(|_| TcpStream::connect_timeout(&address, timeout));
            }
            let stream = result?;
            stream.set_nodelay(true)?;
            Ok(stream.into())
        }
        ("unix-connect", path) => Ok(UnixStream::connect(path)?.into()),
        ("unix-abstract-connect", name) => {
            Ok(UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?)?.into())
        }
        _ => Err(io::Error::other(
            "the scheme is not connect, unix-connect or unix-abstract-connect",
        )),
    }
}

pub(super) struct Link {
    /// `None` once either end has closed it.
    pub(super) socket: Option<OwnedFd>,
    pub(super) frames: VecDeque<Frame>,
    decoder: Decoder,
}

impl Link {
    pub(super) fn new(socket: OwnedFd, timeout: Duration) -> io::Result<Self> {
        // A server that stops reading must not block us for ever.
        setsockopt(
            &socket,
            sockopt::SendTimeout,
            &TimeVal::milliseconds(timeout.as_millis() as i64),
        )?;
        Ok(Self {
            socket: Some(socket),
            frames: VecDeque::new(),
            decoder: Decoder::new(MAX_PACKET),
        })
    }

    pub(super) fn send(&mut self, bytes: &[u8]) {
        let Some(socket) = self.socket.as_ref().map(AsRawFd::as_raw_fd) else { return };
        // A peer that has gone or stalled shows as such on the next read. It is waited for only once:
        // one that talks and never listens would otherwise cost a timeout for each acknowledgement.
        if send(socket, bytes, MsgFlags::MSG_NOSIGNAL) != Ok(bytes.len()) {
            shutdown(socket, Shutdown::Write).ok();
        }
    }

    /// Takes what the socket holds, and returns how many bytes that stands for.
    pub(super) fn fill(&mut self) -> usize {
        let Some(socket) = &self.socket else { return 0 };
        // A server that writes its ack and its reply apart would wait 40 ms for our TCP ack.
        // A Unix socket refuses the option.
        _ = SockRef::from(socket).set_tcp_quickack(true);
        let mut buffer = [0; 1 << 15];
        let size = recv(socket.as_raw_fd(), &mut buffer, MsgFlags::empty()).unwrap_or(0);
        if size == 0 {
            self.socket = None;
        }
        let mut total = size;
        for frame in self.decoder.feed(&buffer[..size]) {
            // Two bytes of a run can stand for 97, so a short packet may still be a flood.
            let growth = match &frame {
                Frame::Packet(packet) => run_growth(&packet.payload),
                _ => 0,
            };
            total += growth;
            self.frames.push_back(if growth > MAX_PACKET { Frame::Oversized } else { frame });
        }
        total
    }
}
