//! The event loop: it answers the client, advances the process, and reports each stop.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;

use lanewise_protocol::request::{Control, Extension, Launch, Request};
use lanewise_protocol::{Dialect, Reply};

use super::client::Client;
use super::debuggee::{Debuggee, FAILED, State};
use super::registers::SavedRegisters;
use super::{
    Outcome, Refusal, Target, control, extensions, handshake, launch, memory, registers,
    stop_reply, threads, transfer, traps,
};
use crate::child::printable;
use crate::panics::contain;
use crate::process::{StopReason, ThreadId};
use crate::transport::{Connection, Incoming, PacketStream};

/// Serves until the client is gone or the server is told to end.
pub(crate) fn serve(connection: Connection, dialect: Dialect, target: &mut dyn Target) {
    let mut dispatcher = Dispatcher {
        stream: PacketStream::new(connection),
        client: Client { dialect, ..Client::default() },
        debuggee: Debuggee::new(target),
        saved_registers: SavedRegisters::default(),
    };
    if dispatcher.debuggee.target.process().is_ok()
        && let Err(refusal) = dispatcher.guarded(|it| it.debuggee.note_start())
    {
        dispatcher.debuggee.fail(&refusal);
    }
    let Err(error) = dispatcher.run();
    tracing::debug!("the connection ends: {error}");
}

struct Dispatcher<'a> {
    stream: PacketStream,
    client: Client,
    debuggee: Debuggee<'a>,
    saved_registers: SavedRegisters,
}

impl Dispatcher<'_> {
    fn run(&mut self) -> io::Result<Infallible> {
        let mut woken = true;
        loop {
            while let Some(incoming) = self.stream.take()? {
                self.receive(incoming)?;
            }
            let busy = (woken || self.debuggee.is_running()) && self.advance()?;
            let running = self.debuggee.is_running();
            let wakeup = self.debuggee.target.wait(self.stream.as_fd(), running, !busy)?;
            if wakeup.quit {
                return Err(io::Error::new(ErrorKind::Interrupted, "the server was told to end"));
            }
            woken = busy || wakeup.target || *self.debuggee.state() != State::Stopped;
            if wakeup.client {
                self.stream.fill()?;
            }
        }
    }

    fn receive(&mut self, incoming: Incoming) -> io::Result<()> {
        let outcome = self.guarded(|this| match incoming {
            Incoming::Packet(payload) => this.answer(&payload),
            Incoming::Oversized => Err(Refusal::Oversized),
            Incoming::Interrupt => {
                if this.debuggee.is_running()
                    && let Err(refusal) = this.interrupt()
                {
                    tracing::warn!("cannot interrupt: {refusal}");
                }
                Ok(None)
            }
        });
        match outcome {
            Ok(Some(reply)) => self.send(&reply),
            Ok(None) => Ok(()),
            Err(refusal) => self.send(&refusal.reply(self.client.error_strings)),
        }
    }

    /// The reply to a request, unless that is a stop reply still to come.
    fn answer(&mut self, payload: &[u8]) -> Outcome<Option<Reply>> {
        let request = Request::parse(payload)?;
        let Self { stream, client, debuggee, saved_registers } = self;
        let fit_while_running = matches!(
            request,
            Request::Control(Control::Kill | Control::KillProcess(_))
                | Request::Launch(Launch::Input(_))
        );
        if debuggee.is_running() && !fit_while_running {
            return Err(Refusal::Running);
        }
        match request {
            Request::Control(request) => return control::answer(request, client, debuggee),
            Request::Handshake(request) => {
                handshake::answer(request, client, debuggee.target, stream)
            }
            Request::Launch(request) => launch::answer(request, client, debuggee),
            Request::Threads(request) => threads::answer(request, client, debuggee),
            Request::Registers(request, thread) => {
                let thread = thread.map_or(debuggee.current_thread(), ThreadId);
                registers::answer(request, debuggee.target.process()?, thread, saved_registers)
            }
            Request::Memory(request) => memory::answer(request, client, debuggee.target),
            Request::Traps(request) => traps::answer(request, debuggee.target),
            Request::Transfer(request) => transfer::answer(&request, client, debuggee),
            // These work whether or not the client offered anything in `qSupported`.
            Request::Accelerator(request) => {
                debuggee.target.accelerator(request, client.dialect).map(|body| Reply::json(&body))
            }
            Request::Monitor(command) => self.monitor(&command),
            Request::Unknown => extensions::answer(
                Extension::parse(payload)?.ok_or(Refusal::Unsupported)?,
                client,
                debuggee,
            ),
        }
        .map(Some)
    }

    /// `qRcmd`. Its text goes in `O` packets, since LLDB shows a final reply as raw hex.
    fn monitor(&mut self, command: &str) -> Outcome<Reply> {
        let thread = self.debuggee.current_thread();
        let monitor = self.debuggee.target.process()?.monitor().ok_or(Refusal::Unsupported)?;
        let result = monitor.run_command(thread, command);
        self.debuggee.list_threads()?;
        self.send_output(
            result.as_ref().map_or_else(|it| format!("{it}\n"), Clone::clone).as_bytes(),
        )?;
        Ok(result.map(|_| Reply::ok())?)
    }

    fn interrupt(&mut self) -> Outcome<()> {
        Ok(self.debuggee.target.process()?.interrupt()?)
    }

    /// Moves the process along, and sends the stop reply if one falls due. Says whether there is more to do at once.
    fn advance(&mut self) -> io::Result<bool> {
        let was_running = self.debuggee.is_running();
        let busy = self.guarded(|it| it.debuggee.advance()).unwrap_or_else(|refusal| {
            self.debuggee.fail(&refusal);
            false
        });
        if was_running {
            let output = self.debuggee.target.take_output();
            self.send_output(&output)?;
            if !self.debuggee.is_running() {
                self.report_stop()?;
            }
        }
        Ok(busy)
    }

    fn report_stop(&mut self) -> io::Result<()> {
        let is_internal = self.debuggee.snapshot().is_for(&StopReason::Libraries);
        if *self.debuggee.state() == State::Stopped && !is_internal {
            self.debuggee.target.before_visible_stop();
        }
        // LLDB does not show an exit's description.
        if let State::Ended { explanation: Some(reason), .. } = self.debuggee.state() {
            self.send_output(format!("lanewise: {}\n", printable(reason)).as_bytes())?;
        }
        let reply = self.guarded(|it| stop_reply::last(&it.client, &mut it.debuggee));
        let reply = reply.unwrap_or_else(|refusal| {
            let process = self.debuggee.target.process_id();
            stop_reply::exit(&self.client, process, FAILED, Some(&refusal.to_string()))
        });
        self.send(&reply)?;
        self.debuggee.target.after_stop_reply();
        Ok(())
    }

    /// A panic in a plugin's code ends its device, and nothing else.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if !self.debuggee.target.is_plugin_code() {
            return work(self);
        }
        contain(|| work(self)).unwrap_or_else(|panic| {
            let refusal = Refusal::Plugin(panic);
            self.debuggee.fail(&refusal);
            Err(refusal)
        })
    }

    fn send_output(&mut self, output: &[u8]) -> io::Result<()> {
        const PIECE_BYTES: usize = 4096;
        output.chunks(PIECE_BYTES).try_for_each(|piece| self.send(&Reply::output(piece)))
    }

    fn send(&mut self, reply: &Reply) -> io::Result<()> {
        self.stream.send(reply.payload())
    }
}
