//! A bare client of the remote protocol, for the tests and the benchmark.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use lanewise_protocol::frame::{self, Decoder, Frame};
use lanewise_testkit::HANG;
use serde_json::{Value, json};

pub(crate) struct Client {
    stream: UnixStream,
    decoder: Decoder,
    buffer: Vec<u8>,
    frames: VecDeque<Frame>,
    acknowledging: bool,
    /// The program's output so far.
    pub(crate) output: String,
}

impl Client {
    pub(crate) fn new(stream: UnixStream) -> Self {
        stream.set_read_timeout(Some(HANG)).unwrap();
        let (decoder, buffer) = (Decoder::new(usize::MAX >> 1), vec![0; 1 << 18]);
        let (frames, output) = Default::default();
        Self { stream, decoder, buffer, frames, acknowledging: true, output }
    }

    /// Opens as LLDB does.
    pub(crate) fn greet(mut self) -> Self {
        self.acknowledging = self.ask("QStartNoAckMode") != "OK";
        self.ask("qSupported:xmlRegisters=i386;swbreak+");
        self.ask("QThreadSuffixSupported");
        self.ask("QListThreadsInStopReply");
        self.ask("QEnableErrorStrings");
        self
    }

    /// Connects to the device that `actions` announces.
    pub(crate) fn dial(actions: &Value) -> Self {
        Self::new(UnixStream::connect(socket_path(actions)).unwrap()).greet()
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).unwrap();
    }

    pub(crate) fn send(&mut self, request: &str) {
        self.write(&frame::encode(request.as_bytes()));
    }

    pub(crate) fn frame(&mut self) -> Frame {
        loop {
            if let Some(frame) = self.frames.pop_front() {
                return frame;
            }
            let length = self.stream.read(&mut self.buffer).unwrap();
            assert_ne!(length, 0, "the server closed the connection");
            self.frames.extend(self.decoder.feed(&self.buffer[..length]));
        }
    }

    pub(crate) fn receive_bytes(&mut self) -> Vec<u8> {
        loop {
            if let Frame::Packet(packet) = self.frame() {
                assert!(packet.is_intact());
                if self.acknowledging {
                    self.write(b"+");
                }
                return frame::unescape(&packet.payload).unwrap();
            }
        }
    }

    /// The next reply that is not output.
    pub(crate) fn receive(&mut self) -> String {
        loop {
            let reply = String::from_utf8(self.receive_bytes())
                .unwrap_or_else(|binary| String::from_utf8_lossy(binary.as_bytes()).into());
            match reply.strip_prefix('O').map(hex::decode) {
                Some(Ok(output)) => self.output += &String::from_utf8_lossy(&output),
                _ => return reply,
            }
        }
    }

    pub(crate) fn ask(&mut self, request: &str) -> String {
        self.send(request);
        self.receive()
    }

    pub(crate) fn ask_with(&mut self, name: &str, body: &Value) -> String {
        let body = String::from_utf8(frame::escape(body.to_string().as_bytes())).unwrap();
        self.ask(&format!("{name}:{body}"))
    }

    /// Reports a hit of a plugin's hook, with the packet's name starting with `prefix`.
    pub(crate) fn hit(
        &mut self,
        prefix: &str,
        plugin: &str,
        hook: &Value,
        symbols: Value,
    ) -> String {
        let body = json!({"plugin_name": plugin, "breakpoint": hook, "symbol_values": symbols});
        self.ask_with(&format!("{prefix}BreakpointHit"), &body)
    }
}

pub(crate) fn socket_path(actions: &Value) -> &str {
    actions["connect_info"]["connect_url"]
        .as_str()
        .unwrap()
        .strip_prefix("unix-connect://")
        .unwrap()
}

#[track_caller]
pub(crate) fn parse(reply: &str) -> Value {
    serde_json::from_str(reply).unwrap_or_else(|_| panic!("{reply:?} is not JSON"))
}

/// The value of a key in a stop reply, or in any other list of `key:value;`.
#[track_caller]
pub(crate) fn key<'a>(reply: &'a str, name: &str) -> &'a str {
    let pairs = reply.strip_prefix('T').map_or(reply, |rest| &rest[2..]);
    let value = pairs.split(';').find_map(|pair| pair.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap_or_else(|| panic!("{reply:.300} has no {name}"))
}
