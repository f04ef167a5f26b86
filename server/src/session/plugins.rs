//! The plugin host: it calls plugins, contains their failures, and starts their devices.

use std::collections::HashSet;
use std::io;
use std::net::IpAddr;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};

use lanewise_protocol::Dialect;
use lanewise_protocol::accelerator::{
    self as wire, Breakpoint, ConnectInfo, HitReply, HitRequest, LibraryQuery,
};
use serde_json::Value;

use super::channel::{Command, DeviceChannel, Failure, HostChannel};
use super::device_target::DeviceTarget;
use crate::child::printable;
use crate::panics::contain;
use crate::plugin::{Actions, Hit, Plugin};
use crate::process::{Error, Memory, Process, Result};
use crate::transport::{Connection, Listener, is_readable};

pub(super) struct Plugins {
    slots: Vec<Slot>,
    dialect: Dialect,
    public_address: Option<IpAddr>,
    last_action: u32,
    /// The devices that may still be waiting for a debugger.
    listening: Vec<Weak<DeviceChannel>>,
    threads: Vec<JoinHandle<()>>,
    host_channel: Arc<HostChannel>,
}

struct Slot {
    name: String,
    /// `None` once it has failed.
    plugin: Option<Box<dyn Plugin>>,
    /// Why it or a device has failed, until the user has been told.
    notice: Option<String>,
    initialized: bool,
    hooks: HashSet<u32>,
    devices: Vec<Weak<DeviceChannel>>,
}

impl Plugins {
    pub(super) fn new(dialect: Dialect, plugins: Vec<Box<dyn Plugin>>) -> Result<Self> {
        let mut slots = Vec::<Slot>::new();
        for plugin in plugins {
            let name = plugin.name().to_owned();
            // The fork's stop replies carry the name as it is.
            if name.is_empty() || name.contains([';', ':']) || name.contains(char::is_control) {
                let rule = "it must not be empty, or hold `;`, `:` or a control character";
                return Err(Error::other(format!("{name:?} cannot be a plugin's name: {rule}")));
            }
            if slots.iter().any(|slot| slot.name == name) {
                return Err(Error::other(format!("two plugins are named {name:?}")));
            }
            let (hooks, devices) = Default::default();
            slots.push(Slot {
                name,
                plugin: Some(plugin),
                notice: None,
                initialized: false,
                hooks,
                devices,
            });
        }
        let (listening, threads) = Default::default();
        let host_channel = HostChannel::new()?;
        Ok(Self {
            slots,
            dialect,
            public_address: None,
            last_action: 0,
            listening,
            threads,
            host_channel,
        })
    }

    pub(super) fn host_channel(&self) -> &HostChannel {
        &self.host_channel
    }

    pub(super) fn connected_by(&mut self, connection: &Connection) -> io::Result<()> {
        self.public_address = connection.public_address();
        self.host_channel.set_input(Some(connection.as_fd().try_clone_to_owned()?));
        Ok(())
    }

    /// The first actions of each plugin that works. Asked again, a plugin has nothing to add.
    pub(super) fn initialize(&mut self, host_pid: Option<u32>) -> Vec<wire::Actions> {
        let indices = 0..self.slots.len();
        let initialize = |index: usize| {
            let repeated = std::mem::replace(&mut self.slots[index].initialized, true);
            let first = |plugin: &mut dyn Plugin| {
                if repeated { Ok(Actions::default()) } else { plugin.initialize_for_host(host_pid) }
            };
            self.call(index, first).and_then(|actions| self.carry_out(index, actions)).ok()
        };
        indices.filter_map(initialize).collect()
    }

    pub(super) fn hit(
        &mut self,
        request: HitRequest,
        host_pid: u32,
        host: &mut dyn Memory,
    ) -> Result<HitReply> {
        let index = self.find(&request.plugin_name)?;
        let identifier = request.breakpoint.identifier;
        let hook = u32::try_from(identifier).ok().filter(|it| self.slots[index].hooks.contains(it));
        let hook = hook.ok_or_else(|| Error::other(format!("there is no hook {identifier}")))?;
        let symbols = request.symbol_values.into_iter().map(|it| (it.name, it.value)).collect();
        let response =
            self.call(index, |plugin| plugin.hook_hit(&Hit::new(hook, host_pid, symbols), host))?;
        Ok(HitReply {
            disable_bp: response.disable_hook,
            auto_resume_native: response.resume_host,
            actions: self.carry_out(index, response.actions)?,
        })
    }

    pub(super) fn libraries(&self, query: &LibraryQuery) -> Result<Vec<Value>> {
        let devices = self.slots[self.find(&query.plugin_name)?].devices.iter();
        Ok(devices
            .filter_map(Weak::upgrade)
            .flat_map(|it| it.libraries().report(query.full))
            .collect())
    }

    pub(super) fn event_sources(&self) -> Vec<BorrowedFd<'_>> {
        self.slots.iter().filter_map(Slot::event_source).collect()
    }

    pub(super) fn handle_events(&mut self) {
        for index in 0..self.slots.len() {
            if self.slots[index].event_source().is_some_and(is_readable) {
                // A failure has left its notice.
                let _ = self.call(index, |plugin| plugin.handle_event());
            }
        }
    }

    /// Tells each plugin of its devices that have failed.
    pub(super) fn handle_failures(&mut self) {
        for Failure { plugin, reason } in self.host_channel.take_failures() {
            if let Ok(index) = self.find(&plugin)
                && self.call(index, |it| it.device_failed(&reason)).is_ok()
            {
                let sentence = printable(&format!("the device of {plugin} has ended: {reason}"));
                self.slots[index].add_notice(&sentence);
            }
        }
    }

    /// A line for each plugin or device that has failed since the last call.
    pub(super) fn take_notices(&mut self) -> String {
        self.handle_failures();
        self.slots.iter_mut().filter_map(|slot| slot.notice.take()).collect()
    }

    pub(super) fn host_resumed(&mut self) {
        send(&self.listening, &Command::StopListening);
        self.listening.clear();
    }

    pub(super) fn tell_devices(&self, command: Command) {
        self.slots.iter().for_each(|slot| send(&slot.devices, &command));
    }

    pub(super) fn have_devices(&self) -> bool {
        self.slots.iter().flat_map(|slot| &slot.devices).any(|device| device.strong_count() > 0)
    }

    pub(super) fn find(&self, name: &str) -> Result<usize> {
        let index = self.slots.iter().position(|slot| slot.name == name);
        index.ok_or_else(|| Error::other(format!("there is no plugin named {name:?}")))
    }

    fn call<T>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut dyn Plugin) -> Result<T>,
    ) -> Result<T> {
        let slot = &mut self.slots[index];
        let failed = || Error::other(format!("the plugin {} failed earlier", slot.name));
        let plugin = slot.plugin.as_deref_mut().ok_or_else(failed)?;
        contain(|| work(plugin)).flatten().map_err(|error| slot.fail(error))
    }

    fn carry_out(&mut self, index: usize, actions: Actions) -> Result<wire::Actions> {
        let started = actions.device.map(|it| contain(|| self.start_device(index, it)).flatten());
        let slot = &mut self.slots[index];
        let connect_info = started.transpose().map_err(|error| slot.fail(error))?;
        slot.hooks.extend(actions.hooks.iter().map(|hook| hook.id));
        let breakpoints = actions.hooks.into_iter().map(|hook| Breakpoint {
            identifier: hook.id,
            location: hook.location,
            symbol_names: hook.symbols,
        });
        self.last_action += 1;
        Ok(wire::Actions {
            plugin_name: slot.name.clone(),
            identifier: self.last_action,
            breakpoints: breakpoints.collect(),
            connect_info,
        })
    }

    fn start_device(
        &mut self,
        index: usize,
        device: Box<dyn Process + Send>,
    ) -> Result<ConnectInfo> {
        let listener = Listener::for_device(self.public_address).map_err(|error| {
            Error::other(format!("cannot listen for the device's debugger: {error}"))
        })?;
        let connect_info = ConnectInfo {
            connect_url: listener.url()?,
            triple: device.description().triple.clone(),
            exe_path: device.executable().map(|path| path.to_string_lossy().into()),
        };
        let (slot, dialect) = (&mut self.slots[index], self.dialect);
        let channel = DeviceChannel::new(&slot.name, Some(self.host_channel.clone()))?;
        slot.devices.retain(|device| device.strong_count() > 0);
        slot.devices.push(Arc::downgrade(&channel));
        self.listening.push(Arc::downgrade(&channel));
        self.threads.retain(|thread| !thread.is_finished());
        self.threads.push(thread::Builder::new().name(slot.name.clone()).spawn(move || {
            if let Err(error) = DeviceTarget::new(device, channel).run(listener, dialect) {
                tracing::warn!("cannot serve a device: {error}");
            }
        })?);
        Ok(connect_info)
    }
}

impl Drop for Plugins {
    fn drop(&mut self) {
        self.tell_devices(Command::Quit);
        for thread in self.threads.drain(..) {
            // The panic hook has already shown a panic.
            let _ = thread.join();
        }
    }
}

impl Slot {
    fn event_source(&self) -> Option<BorrowedFd<'_>> {
        contain(|| self.plugin.as_ref()?.event_source()).ok()?
    }

    fn add_notice(&mut self, sentence: &str) {
        *self.notice.get_or_insert_default() += &format!("lanewise: {sentence}\n");
    }

    /// LLDB says nothing about an error reply, so the reason also goes out as the host's output, and with each device's exit.
    fn fail(&mut self, error: Error) -> Error {
        let sentence = printable(&format!("the plugin {} is turned off: {error}", self.name));
        tracing::warn!("{sentence}");
        self.add_notice(&sentence);
        send(&self.devices, &Command::Fail(sentence));
        let plugin = self.plugin.take();
        let _ = contain(|| drop(plugin));
        error
    }
}

fn send(devices: &[Weak<DeviceChannel>], command: &Command) {
    devices.iter().filter_map(Weak::upgrade).for_each(|device| device.send(command.clone()));
}
