//! A plugin program as a [`Plugin`].

use std::collections::HashSet;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use tempfile::TempDir;

use super::lines::Lines;
use super::messages::{FromPlugin, Module, ToPlugin, VERSION};
use crate::plugin::{Actions, Hit, Hook, Location, Plugin, Response};
use crate::process::{Error, Memory, Result};
use crate::stub::{
    Announcements, Config, Context, PluginFile, StubDevice, Timeout, at_slide, require,
};

/// LLDB drops a server that leaves a packet unanswered for 20 seconds, and one packet may cost two such waits:
/// for a turn and then its stub, or for two programs.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(8);
const MAX_READ_BYTES: usize = 1 << 20;
const MAX_HOOKS: usize = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    #[serde(default, rename = "version")]
    _version: Option<u32>,
    name: String,
    plugin: Vec<String>,
    timeout: Option<Timeout>,
}

pub(crate) struct ProgramPlugin {
    name: String,
    command: Vec<String>,
    /// The plugin file's folder, where the program runs.
    folder: PathBuf,
    timeout: Duration,
    /// The program, once it has been started. It is dropped before its private folder.
    lines: Option<Lines>,
    private_folder: Option<TempDir>,
    /// The modules of the latest stub, or of the first if that is yet to come.
    announcements: Arc<Announcements>,
    has_stub: bool,
    /// Two threads may reach a hook at once. The program does not hear of one that it has disabled.
    disabled_hooks: HashSet<u32>,
}

/// What the program has asked for in one turn.
#[derive(Default)]
struct Turn {
    hooks: Vec<Hook>,
    stub: Option<Config>,
}

impl ProgramPlugin {
    pub(crate) fn new(file: &PluginFile) -> Result<Self> {
        let Keys { name, plugin, timeout, .. } = file.parse()?;
        require("name", Some(&name))?;
        require("plugin", plugin.first())?;
        Ok(Self {
            name,
            command: plugin,
            folder: file.folder.clone(),
            timeout: timeout.map_or(DEFAULT_TIMEOUT, |it| it.0),
            lines: None,
            private_folder: None,
            announcements: Arc::default(),
            has_stub: false,
            disabled_hooks: HashSet::new(),
        })
    }

    fn lines(&mut self) -> Result<&mut Lines> {
        self.lines.as_mut().ok_or_else(|| Error::other("it has not been started"))
    }

    /// Serves the program's requests until it ends its turn. Returns what it asked for, and the message that it ended with.
    fn serve_turn(
        &mut self,
        ending: &str,
        mut host: Option<&mut dyn Memory>,
    ) -> Result<(Turn, FromPlugin)> {
        let (start, timeout, mut turn) = (Instant::now(), self.timeout, Turn::default());
        loop {
            let left = timeout.saturating_sub(start.elapsed());
            let Some(message) = self.lines()?.take()? else {
                if left.is_zero() || !self.lines()?.fill(left)? {
                    return Err(Error::other(format!(
                        "it did not send `{ending}` within {timeout:?}. It must flush each line; if it is only slow, raise `timeout` in its plugin file"
                    )));
                }
                continue;
            };
            match message {
                FromPlugin::Ready { .. } | FromPlugin::Done { .. } => return Ok((turn, message)),
                FromPlugin::Hook { .. } if turn.hooks.len() == MAX_HOOKS => {
                    return Err(Error::other(format!(
                        "it asked for more than {MAX_HOOKS} hooks at once"
                    )));
                }
                FromPlugin::Hook { id, function, library, address, symbols } => turn
                    .hooks
                    .push(Hook { id, location: location(function, library, address)?, symbols }),
                FromPlugin::Stub(_) if turn.stub.is_some() => {
                    return Err(Error::other("it sent `stub` twice in one turn"));
                }
                FromPlugin::Stub(mut config) => {
                    config
                        .settle(&self.folder)
                        .map_err(|error| Error::other(format!("its `stub` is wrong: {error}")))?;
                    if std::mem::replace(&mut self.has_stub, true) {
                        self.announcements = Arc::default();
                    }
                    turn.stub = Some(config);
                }
                message => self.serve(message, host.as_mut().map(|it| &mut **it as _))?,
            }
        }
    }

    /// Answers a message that may come at any time. `host` is there while it is stopped at a hook.
    fn serve(&mut self, message: FromPlugin, host: Option<&mut dyn Memory>) -> Result<()> {
        let host =
            host.ok_or_else(|| Error::other("the host's memory can be reached only at a hook"));
        let outcome = match message {
            FromPlugin::ReadMemory { address, size } => {
                host.and_then(|it| read(it, address, size)).map(Some)
            }
            FromPlugin::WriteMemory { address, data } => {
                host.and_then(|it| write(it, address, &data)).map(|()| None)
            }
            FromPlugin::Modules { modules } => {
                let library = |Module { path, slide }| {
                    at_slide(self.folder.join(&path), slide).ok_or_else(|| {
                        let exists = self.folder.join(&path).exists();
                        let problem = if exists { "is not an ELF file" } else { "does not exist" };
                        Error::other(format!("{} {problem}", path.display()))
                    })
                };
                match modules.into_iter().map(library).collect() {
                    Ok(libraries) => {
                        Ok(self.announcements.announce(libraries, self.timeout).map(|()| None)?)
                    }
                    Err(error) => Err(error),
                }
            }
            FromPlugin::Error { message } => return Err(Error::other(format!("{message:.1000}"))),
            FromPlugin::Hook { .. }
            | FromPlugin::Stub(_)
            | FromPlugin::Ready { .. }
            | FromPlugin::Done { .. } => {
                return Err(Error::other(
                    "it sent `hook`, `stub`, `ready` or `done` after its turn had ended",
                ));
            }
        };
        self.lines()?.send(&match outcome {
            Ok(data) => ToPlugin::Ok { data },
            Err(error) => ToPlugin::Error { message: error.to_string() },
        })
    }

    /// Serves what has been read already, since nothing will wake the server for that.
    fn serve_rest(&mut self) -> Result<()> {
        while let Some(message) = self.lines()?.take()? {
            self.serve(message, None)?;
        }
        Ok(())
    }

    /// The stub is dialled only now, so that a program that is its own stub is free to answer.
    fn carry_out(&mut self, turn: Turn, host_pid: Option<u32>) -> Result<Actions> {
        self.serve_rest()?;
        self.disabled_hooks.retain(|&id| turn.hooks.iter().all(|hook| hook.id != id));
        let actions = turn.hooks.into_iter().fold(Actions::default(), Actions::hook);
        let Some(config) = turn.stub else { return Ok(actions) };
        let context =
            Context { folder: &self.folder, timeout: self.timeout, host_pid, host_socket: None };
        match StubDevice::start(&config, &context, Some(self.announcements.clone())) {
            Ok(device) => Ok(actions.connect(device)),
            // If the program has crashed, that is the better explanation.
            Err(error) => self.handle_event().and(Err(error)),
        }
    }
}

impl Plugin for ProgramPlugin {
    fn name(&self) -> &str {
        &self.name
    }

    fn initialize(&mut self) -> Result<Actions> {
        self.initialize_for_host(None)
    }

    fn initialize_for_host(&mut self, host_pid: Option<u32>) -> Result<Actions> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).current_dir(&self.folder);
        let folder = self.private_folder.insert(lanewise_plugin::private_folder()?).path();
        let lines = self.lines.insert(Lines::start(command, self.timeout)?);
        lines.send(&ToPlugin::Initialize { version: VERSION, host_pid, folder })?;
        match self.serve_turn("ready", None)? {
            (turn, FromPlugin::Ready { .. }) => self.carry_out(turn, host_pid),
            _ => Err(Error::other("it answered `initialize` with `done`, and not with `ready`")),
        }
    }

    fn hook_hit(&mut self, hit: &Hit, host: &mut dyn Memory) -> Result<Response> {
        if self.disabled_hooks.contains(&hit.hook) {
            return Ok(Response { disable_hook: true, resume_host: true, ..Response::default() });
        }
        let symbols = hit.symbols.iter().map(|(name, address)| (name.as_str(), *address)).collect();
        self.lines()?.send(&ToPlugin::HookHit { id: hit.hook, host_pid: hit.host_pid, symbols })?;
        let (turn, FromPlugin::Done { disable_hook, stop_host }) =
            self.serve_turn("done", Some(host))?
        else {
            return Err(Error::other("it answered `hook_hit` with `ready`, and not with `done`"));
        };
        self.disabled_hooks.extend(disable_hook.then_some(hit.hook));
        let actions = self.carry_out(turn, Some(hit.host_pid))?;
        Ok(Response { disable_hook, resume_host: !stop_host, actions })
    }

    fn event_source(&self) -> Option<BorrowedFd<'_>> {
        self.lines.as_ref().map(AsFd::as_fd)
    }

    fn handle_event(&mut self) -> Result<()> {
        self.lines()?.fill(Duration::ZERO)?;
        self.serve_rest()
    }

    /// The program may be its own stub, so it goes too, and a host that waits for it is let go.
    fn device_failed(&mut self, reason: &str) -> Result<()> {
        // If it has crashed, that is the better explanation.
        let crash = self.lines()?.await_end();
        Err(Error::other(crash.unwrap_or_else(|| format!("its stub has failed: {reason}"))))
    }
}

fn location(
    function: Option<String>,
    library: Option<String>,
    address: Option<u64>,
) -> Result<Location> {
    match (function, library, address) {
        (Some(name), library, None) if !name.is_empty() => Ok(Location::Function { name, library }),
        (None, None, Some(address)) => Ok(Location::Address(address)),
        _ => Err(Error::other(
            "a `hook` needs either a `function`, perhaps with a `library`, or an `address`",
        )),
    }
}

/// As much as is readable, in hex.
fn read(host: &mut dyn Memory, address: u64, size: usize) -> Result<String> {
    if size > MAX_READ_BYTES {
        return Err(Error::other(format!("one read is at most {MAX_READ_BYTES} bytes")));
    }
    address.checked_add(size as u64).ok_or(Error::BadAddress(address))?;
    let mut bytes = vec![0; size];
    match host.read_memory(address, &mut bytes)? {
        0 if size > 0 => Err(Error::BadAddress(address)),
        length => Ok(hex::encode(&bytes[..length])),
    }
}

fn write(host: &mut dyn Memory, address: u64, digits: &str) -> Result<()> {
    let bytes =
        hex::decode(digits).map_err(|_| Error::other("`data` must be pairs of hex digits"))?;
    address.checked_add(bytes.len() as u64).ok_or(Error::BadAddress(address))?;
    host.write_memory(address, &bytes)
}
