//! A device's endpoint for GDB: the `gdbstub` crate in front of a [`Process`].
//!
//! The crate is an independent implementation of the protocol, which also makes this a fair subject for the harness.

mod arch;
mod extensions;
mod target;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsFd;

use gdbstub::conn::{Connection, ConnectionExt};
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub};
use lanewise_protocol::frame;

use crate::process::{Error, Process, Progress, Result, run_detached};
use crate::transport::wait_for;
use target::{Adapter, StopReply};

/// Serves a stopped process to GDB until it exits or GDB leaves. One that GDB detaches from runs to its end.
pub fn serve(process: Box<dyn Process>, connection: crate::Connection) -> Result<()> {
    let mut output = connection.output.try_clone()?;
    let wire = Wire { input: connection.input, output: BufWriter::new(connection.output) };
    let mut adapter = Adapter::new(process);
    let stub = GdbStub::builder(wire).packet_buffer_size(0x10000).build().map_err(Error::other)?;
    match stub.run_blocking::<Events>(&mut adapter) {
        Ok(DisconnectReason::Disconnect) => run_detached(adapter.process.as_mut()).map(drop),
        Ok(DisconnectReason::Kill) => {
            // The crate leaves `vKill` unanswered, which GDB takes for an error. After `k`, nobody need be reading.
            _ = output.write_all(&frame::encode(b"OK"));
            adapter.process.kill()
        }
        Ok(_) => Ok(()),
        Err(error) if error.is_connection_error() => adapter.process.kill(),
        Err(error) => Err(Error::other(error)),
    }
}

struct Wire {
    input: File,
    output: BufWriter<File>,
}

impl Connection for Wire {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.output.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl ConnectionExt for Wire {
    fn read(&mut self) -> io::Result<u8> {
        // The crate flushes packets but not the acknowledgement of a resume.
        self.output.flush()?;
        let mut byte = [0];
        self.input.read_exact(&mut byte).map(|()| byte[0])
    }

    /// Only the event loop below could peek, and it polls instead.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

enum Events {}

impl BlockingEventLoop for Events {
    type Target = Adapter;
    type Connection = Wire;
    type StopReason = StopReply;

    fn wait_for_stop_reason(
        adapter: &mut Adapter,
        wire: &mut Wire,
    ) -> std::result::Result<Event<StopReply>, WaitForStopReasonError<Error, io::Error>> {
        use WaitForStopReasonError::{Connection, Target};
        wire.output.flush().map_err(Connection)?;
        loop {
            let block = match adapter.process.advance().map_err(Target)? {
                Progress::Busy => false,
                Progress::Waiting => true,
                Progress::Exited(exit) => return Ok(Event::TargetStopped(target::exit_stop(exit))),
                Progress::Stopped => {
                    let (stop, sentence) = adapter.stop().map_err(Target)?;
                    // GDB's stop replies have no room for a description, so it goes to the console.
                    if let Some(sentence) = sentence {
                        let packet = format!("O{}", hex::encode(sentence + "\n"));
                        wire.output
                            .write_all(&frame::encode(packet.as_bytes()))
                            .map_err(Connection)?;
                    }
                    return Ok(Event::TargetStopped(stop));
                }
            };
            let sources = [Some(wire.input.as_fd()), adapter.process.wake_source()];
            if wait_for(sources, block).map_err(Connection)?[0] {
                return ConnectionExt::read(wire).map(Event::IncomingData).map_err(Connection);
            }
        }
    }

    fn on_interrupt(adapter: &mut Adapter) -> Result<Option<StopReply>> {
        adapter.process.interrupt().map(|()| None)
    }
}
