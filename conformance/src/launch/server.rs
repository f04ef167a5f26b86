//! One running server, and everything that it starts.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid, waitpid};
use nix::unistd::{Pid, getsid, setsid};
use tempfile::TempDir;

use super::janitor::Janitor;
use super::port::Port;
use super::{Launcher, dial, processes};
use crate::scenario::Kernel;
use crate::traffic::printable;

/// How much of a server's own output is kept.
const OUTPUT_TAIL: usize = 2048;

pub(super) struct Server {
    child: Child,
    /// Where it listens, unless it was handed its connection.
    pub(super) url: Option<String>,
    handed: Option<UnixStream>,
    /// Its standard error and output, until they end.
    pub(super) output: Option<PipeReader>,
    tail: Vec<u8>,
    janitor: Arc<Janitor>,
    _port: Option<Port>,
    _folder: TempDir,
}

impl Server {
    pub(super) fn start(
        launcher: &Launcher,
        words: &[String],
        program: &Path,
        kernel: &Kernel,
    ) -> io::Result<Self> {
        // A child forked by another job would hold our port's probe open until its exec.
        static STARTING: Mutex<()> = Mutex::new(());
        let manifest = launcher.manifest();
        let folder = launcher.new_folder()?;
        let _one_at_a_time = STARTING.lock();

        let mentions =
            |it: &str| words.iter().chain(manifest.env.values()).any(|word| word.contains(it));
        let port = mentions("{port}").then(Port::reserve).transpose()?;
        let number = port.as_ref().map_or(0, |port| port.number);
        let socket = folder.path().join("socket");
        let url = match port {
            Some(_) => Some(format!("connect://127.0.0.1:{number}")),
            None => mentions("{socket}").then(|| format!("unix-connect://{}", socket.display())),
        };
        let (ours, theirs) = UnixStream::pair()?;
        let fixtures = launcher.kit.folder();
        let fill = |word: &String| {
            word.replace("{port}", &number.to_string())
                .replace("{fd}", &theirs.as_raw_fd().to_string())
                .replace("{socket}", &socket.to_string_lossy())
                .replace("{program}", &program.to_string_lossy())
                .replace("{kernel}", &kernel.name)
                .replace("{blocks}", &kernel.blocks.to_string())
                .replace("{lanes}", &kernel.lanes.to_string())
                .replace("{fixtures}", &fixtures.to_string_lossy())
                .replace("{lanewise}", &launcher.lanewise.to_string_lossy())
        };

        let (output, printed) = io::pipe()?;
        fcntl(&output, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let mut command = Command::new(
            super::find(&words[0], manifest, &launcher.lanewise).map_err(io::Error::other)?,
        );
        command.args(words[1..].iter().map(fill)).current_dir(&manifest.folder);
        // With its own TMPDIR, the sockets of a server that we kill go when the case ends.
        command.env("TMPDIR", folder.path()).env("LANEWISE", &launcher.lanewise);
        command.envs(manifest.env.iter().map(|(name, value)| (name, fill(value))));
        command.stdin(Stdio::null()).stdout(printed.try_clone()?).stderr(printed);
        let inherited = mentions("{fd}").then_some(theirs.as_fd());
        if url.is_none() && inherited.is_none() {
            command.stdin(OwnedFd::from(theirs.try_clone()?));
            command.stdout(OwnedFd::from(theirs.try_clone()?));
        }
        if let Some(inherited) = inherited {
            fcntl(inherited, FcntlArg::F_SETFD(FdFlag::empty()))?;
        }
        // SAFETY: between fork and exec, the closure makes two system calls and allocates nothing.
        unsafe {
            command.pre_exec(|| Ok(setsid().and_then(|_| prctl::set_pdeathsig(Signal::SIGKILL))?));
        }
        let child = command.spawn()?;
        let janitor = launcher.janitor.clone();
        janitor.note(child.id(), true);
        let handed = url.is_none().then_some(ours);
        Ok(Self {
            child,
            url,
            handed,
            output: Some(output),
            tail: Vec::new(),
            janitor,
            _port: port,
            _folder: folder,
        })
    }

    /// Its first connection. An error is a sentence that says why there is none.
    pub(super) fn connect(&mut self, launcher: &Launcher) -> Result<OwnedFd, String> {
        if let Some(handed) = self.handed.take() {
            return Ok(handed.into());
        }
        let (started, timeout) = (Instant::now(), launcher.startup_timeout());
        loop {
            // A server has no portable way to say that it listens, so we ask until it does.
            if let Some(Ok(socket)) = self.url.as_ref().map(|url| dial(url, timeout)) {
                return Ok(socket);
            }
            self.drain();
            if let Some(end) = self.end() {
                return Err(format!("the server {end} before it listened"));
            }
            if started.elapsed() > timeout || launcher.cancelled.load(Ordering::Relaxed) {
                return Err("the server started but never listened".to_owned());
            }
            thread::sleep(Duration::from_millis(1).max(started.elapsed() / 16));
        }
    }

    /// Takes what it has printed, so that it never blocks on a full pipe.
    pub(super) fn drain(&mut self) {
        let mut buffer = [0; 1 << 16];
        match self.output.as_mut().map(|output| output.read(&mut buffer)) {
            Some(Ok(0)) => self.output = None,
            Some(Ok(size)) => {
                self.tail.extend_from_slice(&buffer[..size]);
                self.tail.drain(..self.tail.len().saturating_sub(OUTPUT_TAIL));
            }
            _ => {}
        }
    }

    /// The last of what it printed, and how it ended, as printable lines.
    pub(super) fn last_words(&mut self) -> Vec<String> {
        self.drain();
        let lines = self.tail.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        lines.map(printable).chain(self.end().map(|end| format!("(the server {end})"))).collect()
    }

    pub(super) fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    /// Leaves a dead server unreaped, so that its id cannot be reused while we still need it.
    fn end(&self) -> Option<String> {
        let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        match waitid(Id::Pid(self.pid()), flags) {
            Ok(WaitStatus::Exited(_, code)) => Some(format!("exited with status {code}")),
            Ok(WaitStatus::Signaled(_, signal, _)) => Some(format!("was killed by {signal}")),
            _ => None,
        }
    }
}

impl Drop for Server {
    /// Kills its whole session. A process group would not do: servers give the program its own.
    fn drop(&mut self) {
        let mut killed = Vec::new();
        loop {
            let members: Vec<_> =
                processes::members(self.pid()).filter(|it| !killed.contains(it)).collect();
            if members.is_empty() {
                break;
            }
            // Youngest first, so that no program runs free when its tracer dies.
            for pid in members.into_iter().rev() {
                kill(pid, Signal::SIGKILL).ok();
                killed.push(pid);
            }
        }
        self.janitor.note(self.child.id(), false);
        self.child.kill().and_then(|()| self.child.wait()).ok();
        // A member becomes ours to reap once its parent has gone, so go round until none does.
        killed.retain(|&pid| pid != self.pid());
        while let Some(reaped) = killed.iter().position(|&pid| reap(pid, self.pid())) {
            killed.swap_remove(reaped);
        }
    }
}

/// Waits for a killed process, if it is still the session's and has become our child.
fn reap(pid: Pid, session: Pid) -> bool {
    getsid(Some(pid)) == Ok(session) && waitpid(pid, None).is_ok()
}
