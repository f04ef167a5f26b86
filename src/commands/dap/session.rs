//! One run of the program, from its launch to its end.

use std::os::unix::net::UnixStream;
use std::sync::mpsc::Sender;

use nix::sys::socket::{getsockopt, sockopt};
use serde_json::{Value, json};

use super::adapter::Adapter;
use super::breakpoints::Breakpoints;
use super::capabilities::CHECK_PREFIX;
use super::ids::Meaning;
use super::inspection::Inspection;
use super::launch::Launch;
use super::listener::Listener;
use super::program::Program;
use super::stop::IDLE_THREAD;
use super::wire::{Incoming, Result, Side, items, text};
use super::{device, editor};

/// What the user has set up. It outlasts a restart.
#[derive(Default)]
pub(super) struct Setup {
    breakpoints: Breakpoints,
    /// The arguments of `setExceptionBreakpoints`, without our own filters.
    host_filters: Option<Value>,
    /// The checkers that those filters turn on.
    checks: Vec<String>,
    /// The `gpu break` and `gpu check` commands that were typed in the console.
    settings: Vec<String>,
}

pub(super) struct Session {
    program: Program,
    inspection: Inspection,
    launch: Launch,
    _listener: Listener,
    /// The process that the device serves.
    device_owner: Option<i32>,
    /// The lane that has stopped for a fault or a finding, and the answer to `exceptionInfo`.
    exception: Option<(Value, Value)>,
}

impl Session {
    /// Asks the host's lldb-dap to launch. Its `initialized` event and its response come later.
    pub(super) fn start(
        mut host: Adapter,
        launch: Launch,
        queue: &Sender<Incoming>,
    ) -> Result<Self> {
        let listener = Listener::open(queue.clone())?;
        host.post("launch", &launch.for_host(&listener.path));
        Ok(Self {
            program: Program::new(host),
            inspection: Inspection::default(),
            launch,
            _listener: listener,
            device_owner: None,
            exception: None,
        })
    }

    pub(super) fn host(&mut self) -> &mut Adapter {
        &mut self.program.host
    }

    pub(super) fn side_of(&mut self, adapter: u32) -> Option<Side> {
        self.program.adapters().find(|(_, it)| it.id() == adapter).map(|(side, _)| side)
    }

    /// After a restart, the editor does not set anything up again.
    pub(super) fn configure_again(&mut self, setup: &mut Setup) -> Result<()> {
        setup.breakpoints.set_again(Side::Host, self.host())?;
        if let Some(filters) = &setup.host_filters {
            self.host().request("setExceptionBreakpoints", filters)?;
        }
        self.answer(setup, "configurationDone", &json!({})).map(drop)
    }

    pub(super) fn answer(
        &mut self,
        setup: &mut Setup,
        command: &str,
        arguments: &Value,
    ) -> Result<Value> {
        match command {
            "configurationDone" => {
                let threads = self.host().finish_configuration()?;
                self.inspection.note_host_threads(&threads);
            }
            "setBreakpoints"
            | "setFunctionBreakpoints"
            | "setInstructionBreakpoints"
            | "setDataBreakpoints" => {
                let ids = &self.inspection.ids;
                return self.program.between_runs(|it| {
                    setup.breakpoints.set(command, arguments, ids, it.adapters())
                });
            }
            "setExceptionBreakpoints" => self.set_filters(setup, arguments)?,
            "continue" => {
                return self.program.resume().map(|()| json!({"allThreadsContinued": true}));
            }
            "pause" => self.program.pause()?,
            "next" | "stepIn" | "stepOut" | "stepBack" | "reverseContinue" => {
                self.step(command, arguments)?
            }
            "evaluate" if arguments["context"] == "repl" => return self.console(setup, arguments),
            _ => {
                return match &self.exception {
                    Some((lane, info))
                        if command == "exceptionInfo" && *lane == arguments["threadId"] =>
                    {
                        Ok(info.clone())
                    }
                    _ => self.inspection.answer(&mut self.program, command, arguments),
                };
            }
        }
        Ok(Value::Null)
    }

    fn step(&mut self, command: &str, arguments: &Value) -> Result<()> {
        let (side, arguments) = self.inspection.ids.for_adapter(arguments.clone());
        let (thread, by_instruction) =
            (&arguments["threadId"], arguments["granularity"] == "instruction");
        match (side.ok_or("there is no such thread")?, command, by_instruction) {
            (Side::Host, "stepBack" | "reverseContinue", _) => {
                Err("only a kernel runs backwards: select one of its lanes".into())
            }
            (Side::Host, ..) => self.program.step_host(command, &arguments),
            (_, "reverseContinue", _) => self.program.command(thread, "reverse-continue").map(drop),
            (_, "stepBack", false) => self.program.command(thread, "reverse-next").map(drop),
            (_, "stepBack", true) => self.program.command(thread, "reverse-stepi").map(drop),
            (_, "next", false) => self.program.step_lane(thread, "step-over"),
            (_, "next", true) => self.program.step_lane(thread, "step-inst-over"),
            (_, "stepIn", false) => self.program.step_lane(thread, "step-in"),
            (_, "stepIn", true) => self.program.step_lane(thread, "step-inst"),
            _ => self.program.step_lane(thread, "step-out"),
        }
    }

    fn console(&mut self, setup: &mut Setup, arguments: &Value) -> Result<Value> {
        // lldb-dap runs a command in the selected frame, whichever the editor shows.
        if let Some(frame) =
            self.inspection.lane_frame(arguments).filter(|_| !self.program.is_running())
        {
            let device = self.program.adapter(Side::Device)?;
            device.call("select", json!({"thread": frame.thread, "frame": frame.index}))?;
        }
        let line = text(&arguments["expression"]).trim().trim_start_matches('`');
        let words: Vec<_> = line.split_whitespace().collect();
        if !words.first().is_some_and(|word| *word == "gpu" || word.starts_with("reverse-")) {
            return self.inspection.answer(&mut self.program, "evaluate", arguments);
        }
        let line = words.join(" ");
        let (output, has_resumed) = self.program.command(&Value::Null, &line)?;
        if let ["gpu", "break" | "check", ..] = words[..] {
            setup.settings.push(line);
        }
        if has_resumed {
            self.announce_resume();
        }
        Ok(json!({"result": output.trim_end(), "variablesReference": 0}))
    }

    fn set_filters(&mut self, setup: &mut Setup, arguments: &Value) -> Result<()> {
        let (mut others, mut checks) = (json!({}), Vec::new());
        for key in ["filters", "filterOptions"] {
            let mut take_check = |filter: &Value| {
                let name =
                    filter.as_str().unwrap_or(text(&filter["filterId"])).strip_prefix(CHECK_PREFIX);
                name.map(|name| checks.push(name.to_owned())).is_some()
            };
            others[key] =
                items(&arguments[key]).iter().filter(|it| !take_check(it)).cloned().collect();
        }
        self.host().request("setExceptionBreakpoints", &others)?;
        setup.host_filters = Some(others);
        if std::mem::replace(&mut setup.checks, checks) == setup.checks {
            return Ok(());
        }
        self.program.between_runs(|program| {
            program
                .device
                .iter_mut()
                .for_each(|device| apply_settings(device, &self.launch, setup));
            Ok(())
        })
    }

    /// Debugs the first process that asks for a device, and the same one again after an `exec`.
    pub(super) fn serve_runtime(
        &mut self,
        runtime: UnixStream,
        setup: &mut Setup,
        client: &Value,
        queue: &Sender<Incoming>,
    ) -> Result<()> {
        let caller = getsockopt(&runtime, sockopt::PeerCredentials)
            .map_err(|error| error.to_string())?
            .pid();
        let is_taken = self.program.device.is_some() && self.device_owner != Some(caller);
        if is_taken {
            editor::say(&format!(
                "lanewise: the kernels of process {caller} will not stop, since another process's are being debugged."
            ));
        }
        if is_taken || self.launch.is_plain_run() {
            device::run_alone(runtime);
            return Ok(());
        }
        self.program.drop_device();
        self.device_owner = Some(caller);
        let mut device = device::start(runtime, &self.launch, client, queue)?;
        setup.breakpoints.set_again(Side::Device, &mut device)?;
        apply_settings(&mut device, &self.launch, setup);
        self.program.join(device)
    }

    /// Takes an event of an lldb-dap's. The editor hears only the host's of the program's start and end.
    pub(super) fn take_event(
        &mut self,
        setup: &mut Setup,
        side: Side,
        name: &str,
        body: Value,
    ) -> Result<()> {
        match (side, name) {
            (_, "stopped" | "continued") => {
                let has_resumed = self.program.follow(side)?;
                if has_resumed {
                    self.announce_resume();
                }
            }
            (_, "breakpoint") => setup.breakpoints.update(side, &body),
            (Side::Device, "exited" | "terminated") => self.program.drop_device(),
            // Editors list the threads at each stop, and Helix would select the one that an event names.
            (_, "capabilities" | "module" | "thread") => {}
            (_, "output") if is_banner(&body) => {}
            (Side::Device, "output")
                if text(&body["output"]).contains(" exited with status = ") => {}
            (Side::Host, "exited") => {
                // The device reports leaks as it ends.
                self.program.device.iter_mut().for_each(Adapter::await_exit);
                editor::event(name, body);
            }
            (Side::Host, "initialized") => editor::event(name, json!({})),
            (Side::Host, _) | (_, "output" | "invalidated" | "memory") => {
                editor::event(name, self.inspection.ids.for_editor(side, body))
            }
            _ => {}
        }
        Ok(())
    }

    /// Tells the editor of a stop, if one is due.
    pub(super) fn report_stop(&mut self, setup: &mut Setup) -> Result<()> {
        let Some(stop) = self.program.take_stop()? else { return Ok(()) };
        let mut event = self.inspection.ids.for_editor(stop.side, stop.event);
        setup.breakpoints.name_hits(stop.side, &mut event);
        (event["allThreadsStopped"], event["preserveFocusHint"]) = (true.into(), false.into());
        self.exception = stop.exception.map(|info| (event["threadId"].clone(), info));
        editor::event("stopped", event);
        Ok(())
    }

    /// For a resume that the editor has not asked for. It needs some thread's id, though all of them run.
    fn announce_resume(&mut self) {
        let thread = self.inspection.ids.number(Meaning::Adapter(Side::Device, IDLE_THREAD));
        editor::event("continued", json!({"threadId": thread, "allThreadsContinued": true}));
    }
}

/// What each lldb-dap says of itself as it starts.
fn is_banner(output: &Value) -> bool {
    [
        "To get started with the",
        "For more information visit",
        "Attached to process",
        "Executable binary",
    ]
    .iter()
    .any(|start| output["category"] == "console" && text(&output["output"]).starts_with(start))
}

fn apply_settings(device: &mut Adapter, launch: &Launch, setup: &Setup) {
    let checks =
        ["off"].into_iter().chain(launch.checks.iter().chain(&setup.checks).map(String::as_str));
    for line in checks.map(|name| format!("gpu check {name}")).chain(setup.settings.iter().cloned())
    {
        if let Err(reason) = device.call("console", json!({"line": line})) {
            editor::say(&format!("lanewise: {line}: {reason}"));
        }
    }
}
