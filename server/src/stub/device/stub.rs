//! A stub's run state, and its threads at the latest stop.

use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lanewise_protocol::signal;
use libc::{SIGINT, SIGTRAP};
use tempfile::TempDir;

use super::reasons::{Evidence, explain};
use crate::process::{
    Error, Exit, Library, Motion, Progress, Result, Resume, StopReason, Thread, ThreadId,
};
use crate::stub::announcements::Announcements;
use crate::stub::config::{Config, Context};
use crate::stub::features::{Features, Supported};
use crate::stub::libraries::Loader;
use crate::stub::registers::Registers;
use crate::stub::remote::{Remote, number, refused};
use crate::stub::reports::{Lister, Report};
use crate::stub::traps::{SOFTWARE, Traps};

enum State {
    Stopped,
    Running(Run),
    /// It has been resumed, and its stop is known without asking: the next `advance` reports it.
    Stopping,
    Exited(Exit),
    Detached,
}

#[derive(Default)]
struct Run {
    /// The packet that began it.
    request: String,
    plan: Resume,
    interrupted: bool,
}

pub(crate) struct StubDevice {
    pub(super) remote: Remote,
    pub(super) supported: Supported,
    pub(super) features: Features,
    pub(super) registers: Registers,
    pub(super) traps: Traps,
    /// Whether the `Breakpoints` that was last handed out stands for software or hardware ones.
    pub(super) breakpoint_digit: u8,
    pub(super) program: Option<PathBuf>,
    state: State,
    lister: Lister,
    threads: Vec<Thread>,
    /// The stub's own list of libraries, and how it is read.
    libraries: Vec<Library>,
    loader: Option<Loader>,
    folder: PathBuf,
    announcements: Arc<Announcements>,
    is_announced_for: bool,
    /// Whether an interrupt crossed the last stop. Some stubs keep one for the next resume.
    has_stray_interrupt: bool,
    _kept: Option<TempDir>,
}

impl StubDevice {
    /// `announcements` is given if a plugin program adds to the stub's libraries.
    pub(crate) fn start(
        config: &Config,
        context: &Context,
        announcements: Option<Arc<Announcements>>,
    ) -> Result<Self> {
        let mut remote = Remote::start(config, context)?;
        let supported = Supported::negotiate(&mut remote)?;
        let stop = remote.ask("?")?;
        let report = Report::parse(&stop).ok_or_else(|| refused("?", &stop))?;
        let mut device = Self {
            registers: Registers::new(&mut remote, config)?,
            features: Features::probe(&mut remote, &supported, config)?,
            loader: Loader::find(&mut remote, &supported)?,
            lister: Lister::new(supported.has("qXfer:threads:read")),
            remote,
            supported,
            traps: Traps::default(),
            breakpoint_digit: SOFTWARE,
            program: config.program.clone(),
            state: State::Stopped,
            threads: Vec::new(),
            libraries: Vec::new(),
            folder: context.folder.into(),
            is_announced_for: announcements.is_some(),
            announcements: announcements.unwrap_or_default(),
            has_stray_interrupt: false,
            _kept: None,
        };
        let interrupted = device.linux_signal(report.signal) != SIGTRAP as u8;
        device.list_threads(report, &Resume::default(), interrupted)?;
        device.list_libraries()?;
        // LLDB loads no library that was already there when it connected, until it is told of a change.
        if !device.libraries.is_empty() {
            device.announcements.set_news();
        }
        // The debugger would resume by itself from a first stop that was for libraries.
        if device.threads[0].reason == Some(StopReason::Libraries) {
            device.threads[0].reason = Some(StopReason::Interrupted);
        }
        Ok(device)
    }

    /// Keeps a folder for as long as the stub lives.
    pub(in crate::stub) fn keep(&mut self, folder: Option<TempDir>) {
        self._kept = folder;
    }

    pub(super) fn listed_threads(&self) -> &[Thread] {
        &self.threads
    }

    /// A stub that knows no threads would answer for any. One that speaks to LLDB checks for itself.
    pub(super) fn check_thread(&self, thread: ThreadId) -> Result<()> {
        let is_known = self.lister.knows_lldb() || self.threads.iter().any(|it| it.id == thread);
        is_known.then_some(()).ok_or(Error::NoSuchThread(thread))
    }

    pub(super) fn has_libraries(&self) -> bool {
        self.loader.is_some() || self.is_announced_for
    }

    pub(super) fn all_libraries(&self) -> Vec<Library> {
        [self.libraries.clone(), self.announcements.modules()].concat()
    }

    pub(super) fn is_detached(&self) -> bool {
        matches!(self.state, State::Detached)
    }

    pub(super) fn run_forwards(&mut self, plan: &Resume) -> Result<()> {
        let named = plan.threads.first().copied();
        let request = if self.features.has_vcont && self.lister.has_threads() {
            let named = plan
                .threads
                .iter()
                .map(|&(id, motion)| format!(";{}:{:x}", self.action(motion), id.0));
            let others = plan.others.map(|motion| format!(";{}", self.action(motion)));
            format!("vCont{}", named.chain(others).collect::<String>())
        } else {
            // Plain `c` and `s` move every thread, and the one that steps matters most.
            let named = plan.threads.iter().copied().find(|(_, motion)| motion.step).or(named);
            let motion = named.map(|(_, motion)| motion).or(plan.others);
            self.choose_for_resume(named.filter(|(_, motion)| motion.step).map(|(id, _)| id));
            motion.map_or("c".into(), |motion| self.action(motion))
        };
        self.run(request, plan.clone())
    }

    /// Undoes one instruction of `thread`, or with none runs back to a hit.
    pub(super) fn run_backwards(&mut self, thread: Option<ThreadId>) -> Result<()> {
        if let Some(thread) = thread {
            self.choose_for_resume(Some(thread));
            // Stubs differ in which selection `bs` goes by, and some learn it only from a read.
            self.remote.select(thread)?;
            self.remote.ask("g")?;
        }
        let threads = Vec::from_iter(thread.map(|it| (it, Motion { step: true, signal: None })));
        self.run(
            if thread.is_some() { "bs" } else { "bc" }.into(),
            Resume { threads, others: None },
        )
    }

    /// `Hc` is optional, and a broken conversation shows at the resume.
    fn choose_for_resume(&mut self, thread: Option<ThreadId>) {
        if self.threads.len() > 1 {
            let _ = self.remote.ask(&thread.map_or("Hc-1".into(), |it| format!("Hc{:x}", it.0)));
        }
    }

    fn run(&mut self, request: String, plan: Resume) -> Result<()> {
        let interrupter = self.remote.interrupter().clone();
        // If the request cannot be sent, the device must end and not stay stopped. `advance` sees to that.
        let send = || _ = self.remote.send(&request);
        if self.announcements.run_unless_news(interrupter, send) {
            self.state = State::Running(Run { request, plan, interrupted: false });
            return Ok(());
        }
        let resumed = self.threads.iter().position(|it| plan.motion_of(it.id).is_some());
        self.threads.swap(0, resumed.unwrap_or(0));
        self.threads.iter_mut().for_each(|thread| thread.reason = None);
        self.threads[0].reason = Some(StopReason::Libraries);
        self.announcements.clear_news();
        self.state = State::Stopping;
        Ok(())
    }

    pub(super) fn poll(&mut self) -> Result<Progress> {
        self.remote.check()?;
        if let State::Running(_) = self.state
            && let Some(reply) = self.remote.receive_within(Duration::ZERO)?
        {
            self.take_stop(&String::from_utf8_lossy(&reply))?;
        }
        Ok(match self.state {
            State::Running(_) | State::Detached => Progress::Waiting,
            State::Exited(exit) => Progress::Exited(exit),
            State::Stopped | State::Stopping => {
                self.state = State::Stopped;
                Progress::Stopped
            }
        })
    }

    /// Stops a stub that is running, and waits until it has. One that does not stop ends at the next `advance`.
    pub(super) fn stop(&mut self) -> Result<()> {
        let State::Running(run) = &mut self.state else {
            return Ok(());
        };
        run.interrupted = true;
        self.remote.interrupter().interrupt()?;
        let reply = self.remote.receive("an interrupt")?;
        self.take_stop(&String::from_utf8_lossy(&reply))
            .inspect_err(|error| self.remote.fail(error))
    }

    pub(super) fn let_go(&mut self) -> Result<()> {
        self.stop()?;
        self.traps.remove_all(&mut self.remote);
        self.state = State::Detached;
        self.remote.ask_ok("D")
    }

    /// Looks again after a monitor command, which may have changed anything.
    pub(super) fn refresh(&mut self) -> Result<()> {
        if self.lister.knows_lldb() {
            let stop = self.remote.ask("?")?;
            let report = Report::parse(&stop).ok_or_else(|| refused("?", &stop))?;
            return self.list_threads(report, &Resume::default(), true);
        }
        // To other stubs `?` may mean a new debugger: QEMU then removes every breakpoint.
        let lead = self.threads[0].clone();
        self.list_threads(Report::default(), &Resume::default(), false)?;
        let index = self.threads.iter().position(|it| it.id == lead.id).unwrap_or(0);
        self.threads[0].reason = None;
        self.threads.swap(0, index);
        self.threads[0].reason = lead.reason;
        Ok(())
    }

    fn take_stop(&mut self, reply: &str) -> Result<()> {
        let State::Running(run) = mem::replace(&mut self.state, State::Stopping) else {
            return Ok(());
        };
        let for_modules = self.announcements.note_stop();
        let code = reply.get(1..3).and_then(number).map(|code| code as u8);
        let exit = match (reply.chars().next(), code) {
            (Some('W'), Some(status)) => Some(Exit::Status(status)),
            (Some('X'), Some(signal)) => Some(Exit::Signal(self.linux_signal(signal))),
            _ => None,
        };
        if let Some(exit) = exit {
            self.state = State::Exited(exit);
            return Ok(());
        }
        let report = Report::parse(reply).ok_or_else(|| refused(&run.request, reply))?;
        let was_interrupted = run.interrupted || for_modules;
        self.list_threads(report, &run.plan, was_interrupted)?;
        let reason = &mut self.threads[0].reason;
        let is_interrupt = *reason == Some(StopReason::Interrupted);
        let was_stray =
            mem::replace(&mut self.has_stray_interrupt, was_interrupted && !is_interrupt);
        match reason {
            Some(StopReason::Signal(signal)) if was_stray && i32::from(*signal) == SIGINT => {
                return self.run(run.request, run.plan);
            }
            Some(StopReason::Interrupted) if !run.interrupted => {
                *reason = Some(StopReason::Libraries);
                self.announcements.clear_news();
            }
            Some(StopReason::Libraries) => self.list_libraries()?,
            _ => {}
        }
        Ok(())
    }

    fn list_threads(&mut self, lead: Report, plan: &Resume, was_interrupted: bool) -> Result<()> {
        let reports = self.lister.list(&mut self.remote, lead)?;
        self.remote
            .note_stop((reports.len() == 1 && !self.lister.knows_lldb()).then(|| reports[0].id()));
        self.registers.note_stop(reports.iter().map(|it| (it.id(), it.registers())).collect());
        self.threads.clear();
        for report in reports {
            let id = report.id();
            let evidence = Evidence {
                signal: self.linux_signal(report.signal),
                was_stepped: plan.motion_of(id).is_some_and(|it| it.step),
                was_interrupted,
                traps: &self.traps,
            };
            let reason =
                explain(&report, &evidence, || self.registers.pc(&mut self.remote, id).ok());
            let mut thread = Thread::new(id, &report.name, reason);
            thread.lane = report.lane();
            self.threads.push(thread);
        }
        let unexplained =
            if was_interrupted { StopReason::Interrupted } else { StopReason::Signal(0) };
        self.threads[0].reason.get_or_insert(unexplained);
        self.remote.check()
    }

    fn list_libraries(&mut self) -> Result<()> {
        if let Some(loader) = self.loader {
            self.libraries = loader.list(&mut self.remote, &self.folder)?;
        }
        Ok(())
    }

    fn linux_signal(&self, stubs: u8) -> u8 {
        match self.supported.has("native-signals") {
            true => stubs,
            false => signal::from_gdb(stubs).unwrap_or(SIGTRAP as u8),
        }
    }

    /// One action of `vCont`, which is also a packet of its own.
    fn action(&self, motion: Motion) -> String {
        let is_native = self.supported.has("native-signals");
        match (motion.step, motion.signal.map(|it| if is_native { it } else { signal::to_gdb(it) }))
        {
            (false, None) => "c".into(),
            (true, None) => "s".into(),
            (false, Some(signal)) => format!("C{signal:02x}"),
            (true, Some(signal)) => format!("S{signal:02x}"),
        }
    }
}

impl Drop for StubDevice {
    fn drop(&mut self) {
        self.announcements.note_stop();
    }
}
