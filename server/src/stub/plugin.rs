//! A plugin file that names a stub.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::config::{Config, Context, Interrupt, Timing};
use super::device::StubDevice;
use super::file::{PluginFile, Timeout, require};
use crate::plugin::{Actions, Hit, Hook, Location, Plugin, Response};
use crate::process::{Error, Memory, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// The size of `sun_path`, which is what the host's variable must have.
const SOCKET_PATH_BYTES: usize = 108;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "lines of `key: value`")]
struct Keys {
    #[serde(default, rename = "version")]
    _version: Option<u32>,
    name: String,
    hook: String,
    library: Option<String>,
    #[serde(default)]
    stop_host: bool,
    host_socket: Option<String>,
    timeout: Option<Timeout>,
    command: Vec<String>,
    program: Option<PathBuf>,
    triple: String,
    #[serde(default)]
    big_endian: bool,
    target_xml: Option<PathBuf>,
    #[serde(default)]
    interrupt: Interrupt,
    watchpoints: Option<Timing>,
}

/// A plugin that is described by a file.
#[derive(Debug)]
pub struct StubPlugin {
    name: String,
    hook: Hook,
    stop_host: bool,
    /// The host's variable that is told where the stub waits for it.
    host_socket: Option<String>,
    folder: PathBuf,
    timeout: Duration,
    config: Config,
}

impl StubPlugin {
    /// Reads the file. An error names it, and says what is wrong.
    pub fn load(path: &Path) -> Result<Self> {
        PluginFile::with(path, Self::new)
    }

    pub(crate) fn new(file: &PluginFile) -> Result<Self> {
        let keys: Keys = file.parse()?;
        require("name", Some(&keys.name))?;
        require("hook", Some(&keys.hook))?;
        let Keys {
            command, program, triple, big_endian, target_xml, interrupt, watchpoints, ..
        } = keys;
        let (command, socket, port) = (Some(command), None, None);
        let mut config = Config {
            command,
            socket,
            port,
            program,
            triple,
            big_endian,
            target_xml,
            interrupt,
            watchpoints,
        };
        config.settle(&file.folder)?;
        if config.mentions("{host_socket}") != keys.host_socket.is_some() {
            return Err(Error::other(
                "`host_socket` and a {host_socket} in `command` need each other",
            ));
        }
        let location = Location::Function { name: keys.hook, library: keys.library };
        Ok(Self {
            name: keys.name,
            hook: Hook { id: 1, location, symbols: keys.host_socket.iter().cloned().collect() },
            stop_host: keys.stop_host,
            host_socket: keys.host_socket,
            folder: file.folder.clone(),
            timeout: keys.timeout.map_or(DEFAULT_TIMEOUT, |it| it.0),
            config,
        })
    }
}

impl Plugin for StubPlugin {
    fn name(&self) -> &str {
        &self.name
    }

    fn initialize(&mut self) -> Result<Actions> {
        Ok(Actions::default().hook(self.hook.clone()))
    }

    fn hook_hit(&mut self, hit: &Hit, host: &mut dyn Memory) -> Result<Response> {
        let folder =
            self.host_socket.as_ref().map(|_| lanewise_plugin::private_folder()).transpose()?;
        let socket = folder.as_ref().map(|folder| folder.path().join("host"));
        let context = Context {
            folder: &self.folder,
            timeout: self.timeout,
            host_pid: Some(hit.host_pid),
            host_socket: socket.as_deref(),
        };
        let mut device = StubDevice::start(&self.config, &context, None)?;
        if let (Some(variable), Some(socket)) = (&self.host_socket, &socket) {
            let address = hit
                .symbol(variable)
                .ok_or_else(|| Error::other(format!("the host has no `{variable}`")))?;
            let path = [socket.as_os_str().as_bytes(), b"\0"].concat();
            if path.len() > SOCKET_PATH_BYTES {
                return Err(Error::other(format!("{} is too long for a socket", socket.display())));
            }
            host.write_memory(address, &path)?;
        }
        device.keep(folder);
        let actions = Actions::default().connect(device);
        Ok(Response { disable_hook: true, resume_host: !self.stop_host, actions })
    }
}
