//! Runs and stops the host and the device as one program.
//!
//! | The editor asks for | The host | The device |
//! |---|---|---|
//! | Continue | runs | runs |
//! | A step in the host | steps | runs, since the host may wait for it |
//! | A step in a lane, or anything backwards | is held | moves |
//!
//! When one side stops, the other is halted, and then the editor hears of one stop. If the other had
//! just stopped for a reason of its own, that stop is reported in place of that side's next resume.

use serde_json::{Value, json};

use super::adapter::Adapter;
use super::stop::Stop;
use super::wire::{Result, Side, items, text};

pub(super) struct Program {
    // The host is dropped first, so that it does not see its device go.
    pub(super) host: Adapter,
    pub(super) device: Option<Adapter>,
    /// Stops that the editor has yet to hear of.
    waiting: Vec<Stop>,
    /// Whether the next of them is due.
    is_due: bool,
    /// Whether the device's latest motion is a reverse continue.
    is_reversing: bool,
}

impl Program {
    pub(super) fn new(host: Adapter) -> Self {
        Self { host, device: None, waiting: Vec::new(), is_due: false, is_reversing: false }
    }

    pub(super) fn adapter(&mut self, side: Side) -> Result<&mut Adapter> {
        match side {
            Side::Host => Ok(&mut self.host),
            Side::Device => self.device.as_mut().ok_or_else(|| "there is no device now".into()),
        }
    }

    pub(super) fn adapters(&mut self) -> impl Iterator<Item = (Side, &mut Adapter)> {
        [(Side::Host, &mut self.host)]
            .into_iter()
            .chain(self.device.iter_mut().map(|it| (Side::Device, it)))
    }

    pub(super) fn is_running(&mut self) -> bool {
        self.adapters().any(|(_, adapter)| adapter.is_running)
    }

    /// Takes in a device that has been configured, and lets it run if the host does.
    pub(super) fn join(&mut self, mut device: Adapter) -> Result<()> {
        device.finish_configuration()?;
        device.halt();
        self.device = Some(device);
        if self.host.is_running { self.resume_side(Side::Device) } else { Ok(()) }
    }

    pub(super) fn drop_device(&mut self) {
        self.device = None;
        self.waiting.retain(|stop| stop.side == Side::Host);
    }

    pub(super) fn resume(&mut self) -> Result<()> {
        (self.is_due, self.is_reversing) = (!self.waiting.is_empty(), false);
        if !self.is_due {
            self.resume_side(Side::Device)?;
            self.resume_side(Side::Host)?;
        }
        Ok(())
    }

    /// `command` is `next`, `stepIn` or `stepOut`.
    pub(super) fn step_host(&mut self, command: &str, arguments: &Value) -> Result<()> {
        (self.is_due, self.is_reversing) = (!self.waiting.is_empty(), false);
        if !self.is_due {
            self.host.request(command, arguments)?;
            self.host.is_running = true;
            self.resume_side(Side::Device)?;
        }
        Ok(())
    }

    /// `kind` is the word after `thread` in LLDB's command.
    pub(super) fn step_lane(&mut self, thread: &Value, kind: &str) -> Result<()> {
        let device = self.stopped_device(thread)?;
        device.call("step", json!({"kind": kind}))?;
        device.is_running = true;
        self.is_reversing = false;
        self.waiting.retain(|stop| stop.side == Side::Host);
        Ok(())
    }

    /// Runs a `gpu` or `reverse-` command, in `thread` unless that is null. Returns its output, and whether a stop will follow.
    pub(super) fn command(&mut self, thread: &Value, line: &str) -> Result<(String, bool)> {
        let has_device = self.device.is_some();
        let adapter = if has_device { self.stopped_device(thread)? } else { &mut self.host };
        let reply = adapter.call("console", json!({"line": line}))?;
        let has_resumed = reply["resumed"] == true;
        adapter.is_running |= has_resumed;
        self.is_reversing = line == "reverse-continue";
        Ok((text(&reply["output"]).into(), has_resumed))
    }

    fn stopped_device(&mut self, thread: &Value) -> Result<&mut Adapter> {
        if self.is_running() {
            return Err("the program is running: pause it first".into());
        }
        let device = self.adapter(Side::Device)?;
        if !thread.is_null() {
            device.call("select", json!({"thread": thread}))?;
        }
        Ok(device)
    }

    /// A kernel in flight is more telling than a host that waits for it.
    pub(super) fn pause(&mut self) -> Result<()> {
        let halted = [self.halt(Side::Device)?, self.halt(Side::Host)?];
        if let (true, Some(mut stop)) = (
            self.waiting.is_empty(),
            halted.into_iter().flatten().find(|it| !it.is_of_idle_device()),
        ) {
            stop.event = json!({"reason": "pause", "threadId": stop.event["threadId"]});
            self.waiting.push(stop);
        }
        self.is_due = true;
        Ok(())
    }

    /// Does something that needs the device to be stopped, and then lets it run on.
    pub(super) fn between_runs<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let was_running = self.device.as_ref().is_some_and(|device| device.is_running);
        let runs_freely = self.host.is_running || self.is_reversing;
        if !was_running || !runs_freely {
            return work(self);
        }
        let was_only_halted = self.halt(Side::Device)?.is_some();
        let result = work(self);
        if was_only_halted {
            self.resume_side(Side::Device)?;
        } else if !self.waiting.is_empty() {
            self.halt(Side::Host)?;
            self.is_due = true;
        }
        result
    }

    /// Deals with what a side has done of itself. Says whether it has set the program running.
    pub(super) fn follow(&mut self, side: Side) -> Result<bool> {
        let other = if side == Side::Host { Side::Device } else { Side::Host };
        let has_resumed = self.adapter(side)?.has_resumed();
        if has_resumed {
            self.is_reversing = false;
            self.resume_side(other)?;
        }
        if let Some(events) = self.adapter(side)?.take_stop() {
            let stop = self.stop_of(side, events)?;
            if stop.is_internal && side == Side::Device && self.host.is_running {
                self.resume_side(side)?;
            } else {
                self.waiting.insert(0, stop);
                self.halt(other)?;
                self.is_due = true;
            }
        }
        Ok(has_resumed)
    }

    /// The stop that the editor should hear of now.
    pub(super) fn take_stop(&mut self) -> Result<Option<Stop>> {
        if !std::mem::take(&mut self.is_due) || self.waiting.is_empty() {
            return Ok(None);
        }
        let mut stop = self.waiting.remove(0);
        if stop.is_of_idle_device() {
            let threads = self.host.request("threads", &json!({}))?;
            stop.event["threadId"] =
                items(&threads["threads"]).first().ok_or("the host has no thread")?["id"].clone();
            stop.side = Side::Host;
        }
        Ok(Some(stop))
    }

    fn resume_side(&mut self, side: Side) -> Result<()> {
        let backwards = self.is_reversing;
        let Some(adapter) = self.adapter(side).ok().filter(|it| !it.is_running) else {
            return Ok(());
        };
        match side {
            Side::Host => adapter.request("continue", &json!({"threadId": 0})),
            Side::Device => adapter.call("resume", json!({"backwards": backwards})),
        }?;
        adapter.is_running = true;
        Ok(())
    }

    /// Stops a side that is running. Returns the stop if that was its only reason, and otherwise keeps it for the editor.
    fn halt(&mut self, side: Side) -> Result<Option<Stop>> {
        let Some(events) = self.adapter(side).ok().and_then(Adapter::halt) else { return Ok(None) };
        let stop = self.stop_of(side, events)?;
        if stop.is_internal {
            return Ok(Some(stop));
        }
        self.waiting.push(stop);
        Ok(None)
    }

    fn stop_of(&mut self, side: Side, events: Vec<Value>) -> Result<Stop> {
        match side {
            Side::Host => Ok(Stop::of_host(events)),
            Side::Device => Stop::of_device(self.adapter(side)?, events),
        }
    }
}
