//! The event loop: it answers the client, advances the process, and reports each stop.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;

use lanewise_protocol::request::Request;

use super::{Dispatcher, Outcome, Refusal, Side, State, Stop};
use crate::process::{Exit, Progress, StopReason};
use crate::session::contain;
use crate::transport::{Incoming, wait_for};

/// How a process ends when it can no longer be served.
const FAILED: Exit = Exit::Signal(libc::SIGABRT as u8);

impl Dispatcher<'_> {
    /// Serves until the client is gone or the server is told to end.
    pub(crate) fn serve(mut self) {
        if self.side.process().is_ok()
            && let Err(refusal) = self.guarded(Self::note_stop)
        {
            self.fail(&refusal);
        }
        let Err(error) = self.run();
        tracing::debug!("the connection ends: {error}");
    }

    fn run(&mut self) -> io::Result<Infallible> {
        let mut woken = true;
        loop {
            while let Some(incoming) = self.link.take()? {
                self.receive(incoming)?;
            }
            let busy = (woken || self.state == State::Running) && self.tend()?;
            let (readable, other) = self.wait(!busy)?;
            woken = busy || other || self.state != State::Stopped;
            if readable {
                self.link.fill()?;
            }
        }
    }

    /// Says whether the client has sent something, and whether anything else wants attention.
    fn wait(&mut self, block: bool) -> io::Result<(bool, bool)> {
        let (client, running) = (Some(self.link.as_fd()), self.state == State::Running);
        let (readable, woken, must_end) = match &mut self.side {
            Side::Host(side) => side.wait(client, running, block)?,
            Side::Device(side) => {
                let [readable, rung, woken] =
                    wait_for([client, Some(side.tether.bell()), side.wake_source(running)], block)?;
                (readable, rung || woken, rung && side.take_orders().is_break())
            }
        };
        if must_end {
            return Err(io::Error::new(ErrorKind::Interrupted, "the server was told to end"));
        }
        Ok((readable, woken))
    }

    fn receive(&mut self, incoming: Incoming) -> io::Result<()> {
        let outcome = self.guarded(|this| match incoming {
            Incoming::Packet(payload) => this.answer(Request::parse(&payload)?),
            Incoming::Oversized => Err(Refusal::Oversized),
            Incoming::Interrupt => {
                if this.state == State::Running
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

    fn interrupt(&mut self) -> Outcome<()> {
        Ok(self.side.process()?.interrupt()?)
    }

    /// Moves the process along, and sends the stop reply if one falls due. Says whether there is more to do at once.
    fn tend(&mut self) -> io::Result<bool> {
        let was_running = self.state == State::Running;
        let busy = self.guarded(Self::advance).unwrap_or_else(|refusal| {
            self.fail(&refusal);
            false
        });
        if was_running {
            if let Side::Host(side) = &mut self.side {
                let output = side.take_output();
                self.send_output(&output)?;
            }
            if self.state != State::Running {
                self.report_stop()?;
            }
        }
        Ok(busy)
    }

    fn advance(&mut self) -> Outcome<bool> {
        let running = self.state == State::Running;
        let progress = match &mut self.side {
            Side::Host(side) => side.advance(running)?,
            Side::Device(side) => side.advance(running)?,
        };
        match progress {
            Progress::Stopped if running => self.note_stop()?,
            Progress::Exited(exit) => self.note_exit(exit, None),
            _ => {}
        }
        Ok(progress == Progress::Busy)
    }

    /// The host's stop goes out before that of the device that caused it: the other way round, LLDB loses its prompt.
    fn report_stop(&mut self) -> io::Result<()> {
        if let Side::Device(side) = &self.side
            && self.state == State::Stopped
            && !self.stop.is_for(&StopReason::Libraries)
        {
            side.tether.halt_host();
        }
        let reply = match self.guarded(Self::last_stop_reply) {
            Ok(reply) => reply,
            Err(refusal) => self.exit_reply(FAILED, Some(&refusal.to_string())),
        };
        self.send(&reply)?;
        if let Side::Host(side) = &mut self.side {
            side.plugins.host_stopped();
        }
        Ok(())
    }

    pub(super) fn note_stop(&mut self) -> Outcome<()> {
        self.stop.list(self.side.process()?.threads())?;
        self.stop.count += 1;
        self.stop.synced_with = match &mut self.side {
            Side::Host(side) => side.note_stop(),
            Side::Device(side) => {
                side.note_libraries();
                None
            }
        };
        (self.state, self.selected, self.selected_for_resume) = (State::Stopped, None, None);
        Ok(())
    }

    pub(super) fn note_exit(&mut self, exit: Exit, explanation: Option<String>) {
        match &mut self.side {
            Side::Host(side) => side.note_exit(exit),
            Side::Device(side) => side.end(),
        }
        let owes_reply = self.state == State::Running;
        if owes_reply {
            (self.state, self.stop) = (State::Ended(exit, explanation), Stop::default());
        } else {
            self.note_absence(State::Ended(exit, explanation));
        }
    }

    /// The process is gone. If it had forked, the client may still hold the other one.
    pub(super) fn note_absence(&mut self, state: State) {
        (self.state, self.stop) = (state, Stop::default());
        if self.side.host_side().is_ok_and(|side| side.select_any())
            && let Err(refusal) = self.note_stop()
        {
            self.fail(&refusal);
        }
    }

    fn fail(&mut self, refusal: &Refusal) {
        if !matches!(self.state, State::Ended(..)) {
            tracing::warn!("a process is given up: {refusal}");
            self.note_exit(FAILED, Some(refusal.to_string()));
        }
    }

    /// A panic in a device's code ends that device, and nothing else.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.side.is_host() {
            return work(self);
        }
        contain(|| work(self)).unwrap_or_else(|panic| {
            let refusal = Refusal::Plugin(panic);
            self.fail(&refusal);
            Err(refusal)
        })
    }
}
