//! The dispatcher: one connection, one process, and a handler file for each family of packets.
//!
//! The host and each device have a dispatcher of their own. Every request gets exactly one reply,
//! which for a resume is the stop reply, and nothing is sent unasked.

mod accelerator;
mod client;
mod control;
mod handshake;
mod launch;
mod memory;
mod refusal;
mod registers;
mod run;
mod stop;
mod stop_reply;
mod summary;
mod threads;
mod transfer;
mod traps;

use std::io;

use lanewise_protocol::request::{Control, Launch, Request};
use lanewise_protocol::{Dialect, Reply};

use crate::host::Host;
use crate::process::{Exit, Process, ThreadId};
use crate::session::{DeviceSide, HostSide};
use crate::transport::{Connection, Link};
use client::Client;
use refusal::{Outcome, Refusal};
use registers::SavedRegisters;
use stop::Stop;

/// Which kind of process a dispatcher serves.
pub(crate) enum Side<'a> {
    Host(&'a mut HostSide),
    Device(&'a mut DeviceSide),
}

/// The process as the client knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
enum State {
    Stopped,
    /// A stop reply is owed.
    Running,
    /// It ended so, perhaps with an explanation.
    Ended(Exit, Option<String>),
    /// It has not been launched, or was detached.
    Absent,
}

pub(crate) struct Dispatcher<'a> {
    link: Link,
    dialect: Dialect,
    side: Side<'a>,
    client: Client,
    state: State,
    stop: Stop,
    /// The threads chosen by `Hg` and `Hc`.
    selected: Option<ThreadId>,
    selected_for_resume: Option<ThreadId>,
    saved_registers: SavedRegisters,
}

impl Side<'_> {
    fn process(&mut self) -> Outcome<&mut dyn Process> {
        match self {
            Self::Host(side) => side.process.as_deref_mut().map(|it| it as &mut dyn Process),
            Self::Device(side) => side.debugged(),
        }
        .ok_or(Refusal::NoProcess)
    }

    fn host(&mut self) -> Outcome<&mut dyn Host> {
        Ok(self.host_side()?.process.as_mut().ok_or(Refusal::NoProcess)?.as_mut())
    }

    fn host_side(&mut self) -> Outcome<&mut HostSide> {
        match self {
            Self::Host(side) => Ok(side),
            Self::Device(_) => Err(Refusal::Unsupported),
        }
    }

    fn is_host(&self) -> bool {
        matches!(self, Self::Host(_))
    }
}

impl<'a> Dispatcher<'a> {
    pub(crate) fn new(connection: Connection, dialect: Dialect, side: Side<'a>) -> Self {
        Self {
            link: Link::new(connection),
            dialect,
            side,
            client: Client::default(),
            state: State::Absent,
            stop: Stop::default(),
            selected: None,
            selected_for_resume: None,
            saved_registers: SavedRegisters::default(),
        }
    }

    /// The reply to a request, unless that is a stop reply still to come.
    fn answer(&mut self, request: Request) -> Outcome<Option<Reply>> {
        let fit_while_running = matches!(
            request,
            Request::Control(Control::Kill | Control::KillProcess(_))
                | Request::Launch(Launch::Input(_))
        );
        if self.state == State::Running && !fit_while_running {
            return Err(Refusal::Running);
        }
        match request {
            Request::Control(request) => return self.control(request),
            Request::Handshake(request) => self.handshake(request),
            Request::Launch(request) => self.launch(request),
            Request::Threads(request) => self.threads(request),
            Request::Registers(request, thread) => self.registers(request, thread),
            Request::Memory(request) => self.memory(request),
            Request::Traps(request) => self.traps(request),
            Request::Transfer(request) => self.transfer(&request),
            Request::Accelerator(request) => self.accelerator(request),
            Request::Monitor(command) => self.monitor(&command),
            Request::Unknown => Err(Refusal::Unsupported),
        }
        .map(Some)
    }

    /// `qRcmd`. Its text goes in `O` packets, since LLDB shows a final reply as raw hex.
    fn monitor(&mut self, command: &str) -> Outcome<Reply> {
        let thread = self.current_thread();
        let monitor = self.side.process()?.monitor().ok_or(Refusal::Unsupported)?;
        let result = monitor.run_command(thread, command);
        self.stop.list(self.side.process()?.threads())?;
        self.send_output(
            result.as_ref().map_or_else(|it| format!("{it}\n"), Clone::clone).as_bytes(),
        )?;
        Ok(result.map(|_| Reply::ok())?)
    }

    fn send_output(&mut self, output: &[u8]) -> io::Result<()> {
        const PIECE_BYTES: usize = 4096;
        output.chunks(PIECE_BYTES).try_for_each(|piece| self.send(&Reply::output(piece)))
    }

    fn send(&mut self, reply: &Reply) -> io::Result<()> {
        self.link.send(reply.payload())
    }
}
