//! Run control. With a device, it keeps both targets going, as the user of a debugger must.

use lanewise_protocol::frame::INTERRUPT;

use super::halt::{Halt, Outcome};
use super::session::Session;
use super::stop::Stop;
use crate::scenario::Value;
use crate::traffic::Channel;

/// How many stops a debugger may pass over on the way to one that it wants.
const MAX_UNSEEN_STOPS: usize = 1000;
/// No signal, SIGINT, and SIGSTOP as GDB and as Linux number it.
const PAUSES: [u64; 4] = [0, 2, 17, 19];

/// What ends a run early, besides a stop that a user would see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    Stop,
    /// Also a stop that announces libraries.
    Libraries,
    /// Also a plugin asking for a connection.
    Connection,
    /// Also a stop or an exit of the other target.
    Either,
}

impl Session<'_> {
    pub(super) fn set_breakpoint(&mut self, address: u64, inserted: bool) -> Outcome<()> {
        let (letter, kind) = (if inserted { 'Z' } else { 'z' }, self.breakpoint_kind()?);
        self.ask_ok(format!("{letter}0,{address:x},{kind}"))
    }

    fn has_vcont(&mut self, action: u8) -> Outcome<bool> {
        if self.peer().resumes.is_none() {
            self.peer().resumes = Some(self.ask("vCont?")?);
        }
        let offered = self.peer().resumes.as_ref().and_then(|it| it.strip_prefix(b"vCont;"));
        Ok(offered.is_some_and(|it| it.contains(&action)))
    }

    /// Lets the current target run, and does not wait.
    pub(super) fn go(&mut self) -> Outcome<()> {
        if !self.peer().running && !self.peer().gone {
            if Some(self.current) == self.host {
                self.step_off_hook()?;
            }
            let request = if self.has_vcont(b'c')? { "vCont;c" } else { "c" };
            self.post(request.as_bytes())?;
        }
        Ok(())
    }

    pub(super) fn step(&mut self, thread: Option<u64>) -> Outcome<Stop> {
        let request = match thread.or(self.stopped_thread()) {
            Some(thread) if self.has_vcont(b's')? => format!("vCont;s:{thread:x}"),
            Some(thread) => self.ask(format!("Hc{thread:x}")).map(|_| "s".to_owned())?,
            None => "s".to_owned(),
        };
        self.post(request.as_bytes())?;
        Ok(self.next_stop(&[self.current])?.1)
    }

    /// Stops the current target, if it is running.
    pub(super) fn halt(&mut self) -> Outcome<()> {
        if self.peer().running {
            self.send_raw(&[INTERRUPT]);
            self.next_stop(&[self.current])?;
        }
        Ok(())
    }

    fn next_stop(&mut self, channels: &[Channel]) -> Outcome<(Channel, Stop)> {
        let (channel, reply) = self.reply_on(channels)?;
        let stop = Stop::parse(&reply).ok_or_else(|| {
            let expected = vec!["a stop reply".to_owned()];
            Halt::mismatch(
                "a resume was not answered by a stop",
                expected,
                super::halt::describe_reply(&reply),
            )
        })?;
        if stop.is_for_libraries() {
            self.libraries = None;
        }
        self.apply_stop_actions(&stop)?;
        Ok((channel, stop))
    }

    /// Resumes every target, and returns the next stop that the user would see on the current one.
    pub(super) fn resume(&mut self, until: Until) -> Outcome<Stop> {
        let wanted = self.current;
        if self.peer().gone {
            return self.peer().stop.clone().ok_or("the target has gone".into());
        }
        for _ in 0..MAX_UNSEEN_STOPS {
            let others = [self.device, self.host].into_iter().flatten().filter(|it| *it != wanted);
            let live: Vec<_> =
                [wanted].into_iter().chain(others).filter(|it| !self.peers[it.0].gone).collect();
            for &channel in &live {
                self.on(channel, Self::go)?;
            }
            let (channel, stop) = match self.next_stop(&live) {
                // The other target may close its connection as it ends.
                Err(_) if !self.peer().gone && live.iter().any(|it| self.peers[it.0].gone) => {
                    continue;
                }
                other => other?,
            };
            let unseen = self.is_unseen(channel, &stop, wanted)?;
            let early = match until {
                Until::Stop => false,
                Until::Either => !unseen,
                Until::Libraries => self.libraries.is_none() && self.announces_libraries(&stop),
                Until::Connection => self.plugins.url.is_some(),
            };
            if early || (!unseen && channel == wanted) {
                return Ok(stop);
            } else if !unseen && !stop.is_exit() {
                let name = if Some(channel) == self.host { "host" } else { "device" };
                return Err(format!(
                    "the {name} stopped with signal {} for no known reason",
                    stop.code
                )
                .into());
            }
        }
        Err("the target keeps stopping, and gets nowhere".into())
    }

    /// The next stop or exit of either target. A connection that closes instead has the kind `closed`.
    pub(super) fn resume_either(&mut self) -> Outcome<Value> {
        match self.resume(Until::Either) {
            Ok(stop) if stop.is_exit() || !self.peer().gone => Ok(stop.to_value()),
            Err(halt) if !self.peer().gone => Err(halt),
            _ => Ok(Value::map([("kind", "closed".into())])),
        }
    }

    fn announces_libraries(&mut self, stop: &Stop) -> bool {
        stop.is_for_libraries() || std::mem::take(&mut self.plugins.load_libraries)
    }

    /// Handles a stop that a debugger passes over, and says whether this was one.
    fn is_unseen(&mut self, channel: Channel, stop: &Stop, wanted: Channel) -> Outcome<bool> {
        if stop.is_exit() || Some(channel) != self.host {
            return Ok(stop.is_for_libraries());
        }
        let for_device = self.device.is_some()
            && PAUSES.contains(&stop.code)
            && (stop.code != 2 || channel != wanted);
        let for_actions = stop.keys.iter().any(|it| it.0.ends_with("-actions"));
        Ok(stop.is_for_libraries()
            || for_device
            || self.on(channel, Self::take_hook)?
            || for_actions)
    }
}
