//! The client's half of the accelerator protocol: it carries out the plugins' actions, opens the
//! second connection, and keeps both targets going, as the user of a debugger must.

mod hold;
mod hooks;
mod lanes;
pub(super) mod loader;
pub(super) mod spaces;

use std::collections::BTreeMap;

use lanewise_protocol::Dialect;
use serde_json::Value as Json;

use super::client::Client;
use super::client::symbols::HostSymbols;
use super::connections::{Connection, parse_json};
use super::ending::{Blame, Ending, Outcome, clause};
use super::facts::PROGRAM;
use crate::dialect::{Traits, plugin_packet};
use crate::stop::StopReply;
use crate::traffic::{Channel, excerpt};
use crate::wire::Endpoint;
use hold::Hold;
use hooks::Hooks;
use loader::{CODE_OBJECTS, Loader};

/// How many stops a debugger may pass over on the way to one that it wants.
const MAX_INTERNAL_STOPS: usize = 1000;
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
    /// Also that, or a plugin's hook, before the plugin hears of it.
    Hook,
    /// Also a stop or an exit of the other target.
    Either,
}

/// What is known of one session with a server: a host, a device, or both.
#[derive(Default)]
struct Session {
    host: Option<Channel>,
    device: Option<Channel>,
    /// Every set of actions so far, in order. `None` before the plugins are initialised.
    actions: Option<Vec<Json>>,
    /// Actions that came in stops before the plugins were initialised.
    early_actions: Vec<Json>,
    hold: Option<Hold>,
    /// Like LLDB 23, we remember only each plugin's latest identifier.
    latest: BTreeMap<String, Json>,
    /// Each hit's request and reply.
    hits: Vec<Json>,
    url: Option<String>,
    /// Whether an action has asked for the device's libraries to be read again.
    load_libraries: bool,
    /// The register in which a lane last showed its tag.
    tag_register: Option<usize>,
    hooks: Hooks,
    symbols: HostSymbols,
    loader: Loader,
}

pub(super) struct Accelerator<'a> {
    pub(super) client: Client<'a>,
    session: Session,
}

impl<'a> Accelerator<'a> {
    pub(super) fn new(client: Client<'a>) -> Self {
        Self { client, session: Session::default() }
    }

    /// Opens a session of the manifest's server, and makes it the current one.
    pub(super) fn connect(&mut self, endpoint: Endpoint) -> Outcome<()> {
        let channel = self.client.connections.open(endpoint).blame(clause::CONNECTS)?;
        self.client.connections.switch_to(channel);
        self.client.connections.take_stops();
        let bare = self.client.facts.manifest()["bare"] == true;
        let (host, device) = ((!bare).then_some(channel), bare.then_some(channel));
        self.session = Session { host, device, loader: Loader::new(host), ..Session::default() };
        Ok(())
    }

    pub(super) fn channel_named(&self, name: &str) -> Outcome<Channel> {
        match name {
            "host" => self.session.host.ok_or_else(Ending::no_host),
            _ => self.session.device.ok_or("no device has connected yet".into()),
        }
    }

    fn channel(&self) -> Channel {
        self.client.connections.channel()
    }

    pub(super) fn is_on_device(&self) -> bool {
        self.session.device == Some(self.channel())
    }

    fn is_gone(&self, channel: Channel) -> bool {
        self.client.connections.all()[channel.0].gone
    }

    /// Does something on another connection, and comes back.
    fn on<T>(&mut self, channel: Channel, act: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.client.connections.switch_to(channel);
        let result = act(self);
        self.client.connections.switch_to(before);
        result
    }

    /// Shakes hands, and asks why the target stopped.
    pub(super) fn greet(&mut self, keep_acks: bool) -> Outcome<()> {
        let (unanswered, not_stopped) = match self.session.host {
            Some(host) if host != self.channel() => {
                (clause::DEVICE_REACHABLE, clause::DEVICE_STOPPED)
            }
            _ => (clause::HANDSHAKE, clause::FIRST_STOP),
        };
        self.client.handshake(keep_acks).blame(unanswered)?;
        self.client.expect_stopped().blame(not_stopped)
    }

    pub(super) fn dialect(&self) -> Option<Dialect> {
        self.client.dialect()
    }

    pub(super) fn actions(&self) -> &[Json] {
        self.session.actions.as_deref().unwrap_or_default()
    }

    pub(super) fn hits(&self) -> &[Json] {
        &self.session.hits
    }

    /// The device's code objects, and the client to ask about them with.
    pub(super) fn loader(&mut self) -> Outcome<(&mut Loader, &mut Client<'a>)> {
        self.handle_stops()?;
        Ok((&mut self.session.loader, &mut self.client))
    }

    /// The host's symbols, and the client to find them with.
    pub(super) fn symbols(&mut self) -> (&mut HostSymbols, &mut Client<'a>) {
        (&mut self.session.symbols, &mut self.client)
    }

    /// Initialises the plugins, once, and applies their actions.
    pub(super) fn initialize(&mut self) -> Outcome<()> {
        let host = self.channel_named("host")?;
        if self.session.actions.is_some() {
            return Ok(());
        }
        let missing = "qSupported announces neither accelerator-plugins+ nor gpu-plugins+";
        let dialect = self.dialect().ok_or(missing.into()).blame(clause::ANNOUNCED)?;
        self.handle_stops()?;
        self.session.actions = Some(Vec::new());
        self.on(host, |it| {
            let early = std::mem::take(&mut it.session.early_actions);
            early.iter().try_for_each(|actions| it.apply(actions))?;
            let request = format!("{}Initialize", dialect.packet_prefix());
            let all = it.client.connections.ask_json(request)?;
            let all = all.as_array().ok_or("the plugins' actions are not an array")?;
            all.iter().try_for_each(|actions| it.apply(actions))?;
            // A plugin that has asked for nothing waits for a stop that LLDB makes anyway.
            if it.session.hooks.is_empty() && it.session.url.is_none() && !it.is_first_revision() {
                it.session.hooks.watch_linker(&mut it.client)?;
            }
            Ok(())
        })
        .blame(clause::INITIALIZE)
    }

    /// Carries out one set of actions. The host is the current connection.
    fn apply(&mut self, actions: &Json) -> Outcome<()> {
        let synchronises = Traits::of(self.dialect()).synchronises && !self.is_first_revision();
        let session = &mut self.session;
        let plugin = actions["plugin_name"].as_str().ok_or("actions lack a `plugin_name`")?;
        let identifier = &actions["identifier"];
        if session.latest.insert(plugin.to_owned(), identifier.clone()).as_ref() == Some(identifier)
        {
            return Ok(());
        }
        session.actions.get_or_insert_default().push(actions.clone());
        let list = |key| actions[key].as_array().map_or(&[][..], Vec::as_slice);
        let (breakpoints, symbols) =
            (list("breakpoints"), if synchronises { list("symbol_names") } else { &[] });
        if !breakpoints.is_empty() || !symbols.is_empty() {
            session.hooks.add(plugin, breakpoints, symbols);
            session.hooks.insert(&mut self.client, &mut session.symbols)?;
        }
        if let Some(url) = actions["connect_info"]["connect_url"].as_str() {
            session.url.get_or_insert_with(|| url.to_owned());
        }
        if actions["load_libraries"] == true {
            session.load_libraries = true;
            session.loader.forget();
        }
        // `resume_gpu_process` needs nothing: the device is resumed whenever the host is.
        session.hold = Hold::asked_by(actions).filter(|_| synchronises).or(session.hold);
        self.report_symbols()
    }

    /// Tells the plugins the values of the symbols that they wait for, as far as those have been found.
    fn report_symbols(&mut self) -> Outcome<()> {
        while let Some(found) = self.session.hooks.take_found_symbols() {
            let packet = plugin_packet(self.dialect(), "Symbols", found.to_string().as_bytes());
            let reply = parse_json(&self.client.connections.ask(packet)?).unwrap_or_default();
            if reply["actions"]["plugin_name"].is_string() {
                self.apply(&reply["actions"])?;
            }
        }
        Ok(())
    }

    fn is_first_revision(&self) -> bool {
        self.client.connections.is_first_revision()
    }

    /// Whether an action's hold on the host has yet to reach some point. It needs a device to wait for.
    fn awaits(&self, is_reached: fn(Hold, &Connection) -> bool) -> bool {
        let device = self.session.device.map(|it| &self.client.connections.all()[it.0]);
        self.session.hold.zip(device).is_some_and(|(hold, device)| !is_reached(hold, device))
    }

    /// Acts on what the stops so far have announced: a change of libraries, or a plugin's actions.
    pub(super) fn handle_stops(&mut self) -> Outcome<()> {
        for stop in self.client.connections.take_stops() {
            if stop.is_for_libraries() {
                self.session.loader.forget();
            }
            let (dialect, Some(host)) = (self.dialect(), self.session.host) else { continue };
            for (_, key) in stop.actions().filter(|it| Some(it.0) == dialect) {
                let actions = hex::decode(&key.value).ok();
                let actions = actions.and_then(|it| serde_json::from_slice(&it).ok());
                let actions = actions.ok_or("the actions in a stop reply are not JSON in hex")?;
                // A client that never asks for the plugins sets none of their hooks.
                if self.session.actions.is_none() && !self.is_first_revision() {
                    self.session.early_actions.push(actions);
                } else {
                    self.on(host, |it| it.apply(&actions))?;
                }
            }
        }
        Ok(())
    }

    /// Runs the host until a plugin asks for a connection, and returns its address.
    pub(super) fn await_url(&mut self) -> Outcome<String> {
        self.initialize()?;
        if let Some(url) = &self.session.url {
            return Ok(url.clone());
        }
        let stop = self.resume(Until::Connection).blame(clause::ACTIVATES)?;
        let url = self.session.url.clone();
        url.ok_or_else(|| self.never_activated(&stop)).blame(clause::ACTIVATES)
    }

    fn never_activated(&self, stop: &StopReply) -> Ending {
        let end = if stop.is_exit() { "ran to its end" } else { "stopped" };
        let mut message = format!("the program {end}, and no plugin had asked for a connection");
        if let Some(breakpoint) = self.session.hooks.first_pending() {
            let breakpoint = excerpt(breakpoint.to_string().as_bytes());
            message += &format!("; this hook was never found: {breakpoint}");
        }
        message.into()
    }

    /// Opens the connection that a plugin asks for, and says nothing on it.
    pub(super) fn dial_device(&mut self) -> Outcome<()> {
        if self.session.device.is_none() {
            let url = self.await_url()?;
            let opened = self.client.connections.open(Endpoint::Url(&url));
            self.session.device = Some(opened.blame(clause::DEVICE_REACHABLE)?);
        }
        self.client.connections.switch_to(self.channel_named("device")?);
        Ok(())
    }

    pub(super) fn activate(&mut self) -> Outcome<()> {
        self.dial_device()?;
        if self.client.connections.current().stop.is_none() { self.greet(false) } else { Ok(()) }
    }

    /// Where a plugin's breakpoint goes, if its library has loaded.
    pub(super) fn hook_address(&mut self, breakpoint: &Json) -> Outcome<Option<u64>> {
        hooks::locate(&mut self.client, &mut self.session.symbols, breakpoint)
    }

    /// Runs the host to a plugin's hook, and returns the request that would report it.
    pub(super) fn run_to_hook(&mut self) -> Outcome<Json> {
        self.initialize()?;
        if self.session.url.is_none() {
            let stop = self.resume(Until::Hook).blame(clause::ACTIVATES)?;
            if self.session.url.is_none() {
                let pc = (!stop.is_exit()).then(|| self.client.register_value("pc", None));
                return match pc.transpose()?.and_then(|pc| self.session.hooks.at(pc)) {
                    Some(hook) => hook.hit_request(&mut self.client, &mut self.session.symbols),
                    None => Err(self.never_activated(&stop)).blame(clause::ACTIVATES),
                };
            }
        }
        Err(Ending::NotApplicable("the plugin connects without a hook".to_owned()))
    }

    /// Reports the hook that the host stands at with this JSON, and returns the reply.
    pub(super) fn report_hit_as(&mut self, json: Vec<u8>) -> Outcome<Json> {
        let earlier = self.session.hits.len();
        self.serve_hook(Until::Stop, Some(json))?;
        Ok(self.session.hits.get(earlier).ok_or("the host is not at a hook")?["reply"].clone())
    }

    /// If the host has stopped at a hook, tells its plugin, and says so. `json` replaces the first report.
    fn serve_hook(&mut self, until: Until, mut json: Option<Vec<u8>>) -> Outcome<bool> {
        if self.session.hooks.is_empty() {
            return Ok(false);
        }
        let pc = self.client.register_value("pc", None)?;
        let is_wanted = until == Until::Hook && self.session.hooks.at(pc).is_some();
        if is_wanted || !self.session.hooks.is_set_at(pc) {
            return Ok(false);
        }
        let mut kept = Vec::new();
        for hook in self.session.hooks.lift(&mut self.client, pc)? {
            if !self.report_hit(&hook, json.take()).blame(clause::HIT)? {
                kept.push(hook);
            }
        }
        self.session.hooks.restore(&mut self.client, &mut self.session.symbols, pc, kept)?;
        self.report_symbols()?;
        Ok(true)
    }

    /// Returns whether the plugin wants the hook disabled.
    fn report_hit(&mut self, hook: &hooks::Hook, json: Option<Vec<u8>>) -> Outcome<bool> {
        let request = hook.hit_request(&mut self.client, &mut self.session.symbols)?;
        let json = json.unwrap_or_else(|| request.to_string().into_bytes());
        let packet = plugin_packet(self.dialect(), "BreakpointHit", &json);
        // LLDB carries on after a reply that it cannot read. The rules report it.
        let reply = parse_json(&self.client.connections.ask(packet)?).unwrap_or_default();
        self.session.hits.push(serde_json::json!({"request": request, "reply": reply}));
        if reply["actions"]["plugin_name"].is_string() {
            self.apply(&reply["actions"])?;
        }
        Ok(reply["disable_bp"] == true)
    }

    /// Lets the current target run, and does not wait.
    pub(super) fn go(&mut self) -> Outcome<()> {
        let connection = self.client.connections.current();
        if !connection.running && !connection.gone {
            if Some(self.channel()) == self.session.host {
                self.handle_stops()?;
                if self.awaits(Hold::is_over) {
                    return Ok(());
                }
                self.session.hold = None;
                self.session.hooks.step_off(&mut self.client)?;
            }
            self.handle_stops()?;
            self.client.continue_all()?;
        }
        Ok(())
    }

    /// Resumes every target, and returns the next stop that the user would see on the current one.
    pub(super) fn resume(&mut self, until: Until) -> Outcome<StopReply> {
        let wanted = self.channel();
        if self.is_gone(wanted) {
            return self
                .client
                .connections
                .current()
                .stop
                .clone()
                .ok_or("the target has gone".into());
        }
        for _ in 0..MAX_INTERNAL_STOPS {
            let others = [self.session.device, self.session.host].into_iter().flatten();
            let channels = [wanted].into_iter().chain(others.filter(|it| *it != wanted));
            let live: Vec<_> = channels.filter(|it| !self.is_gone(*it)).collect();
            for &channel in &live {
                self.on(channel, Self::go)?;
            }
            // A host that was held for the device's resume is free now.
            if let Some(host) = self.session.host.filter(|_| self.session.hold.is_some()) {
                self.on(host, Self::go)?;
            }
            let (channel, stop) = match self.client.connections.next_stop(&live) {
                // The other target may close its connection as it ends.
                Err(_) if !self.is_gone(wanted) && live.iter().any(|it| self.is_gone(*it)) => {
                    continue;
                }
                other => other?,
            };
            self.handle_stops()?;
            let is_internal = self.is_internal(channel, &stop, until)?;
            let is_enough = match until {
                Until::Stop => false,
                Until::Either => !is_internal,
                Until::Libraries => {
                    !self.session.loader.is_current()
                        && !self.awaits(Hold::has_stopped)
                        && (stop.is_for_libraries()
                            || std::mem::take(&mut self.session.load_libraries))
                }
                Until::Connection | Until::Hook => self.session.url.is_some(),
            };
            if is_enough || (!is_internal && channel == wanted) {
                return Ok(stop);
            } else if !is_internal && !stop.is_exit() {
                let name = if Some(channel) == self.session.host { "host" } else { "device" };
                let signal = stop.code;
                return Err(
                    format!("the {name} stopped with signal {signal} for no known reason").into()
                );
            }
        }
        Err("the target keeps stopping, and gets nowhere".into())
    }

    /// Handles a stop that a debugger does not show to its user, and says whether this was one.
    fn is_internal(&mut self, channel: Channel, stop: &StopReply, until: Until) -> Outcome<bool> {
        let Some(host) = self.session.host.filter(|_| !stop.is_exit()) else {
            return Ok(stop.is_for_libraries());
        };
        let has_actions = stop.actions().next().is_some();
        if channel != host {
            let is_for_the_plugin =
                stop.has_no_cause() && !stop.is_for_libraries() && !self.is_first_revision();
            if is_for_the_plugin {
                // The plugin says what it wants in the host's next stop, which may still be on its way.
                self.client.on(host, |it| it.connections.interrupt())?;
                self.handle_stops()?;
            }
            return Ok(stop.is_for_libraries() || is_for_the_plugin);
        }
        // SIGINT is the user's own interrupt, unless a plugin has used it to carry actions.
        let is_pause = PAUSES.contains(&stop.code) && (stop.code != 2 || channel != self.channel());
        let is_for_device = self.session.device.is_some() && is_pause;
        let has_own_reason = stop.key("reason").is_some_and(|it| it != "signal");
        let is_only_a_pause = PAUSES.contains(&stop.code) && !has_own_reason;
        let is_for_actions = has_actions && (is_only_a_pause || self.is_first_revision());
        Ok(stop.is_for_libraries()
            || is_for_device
            || self.on(channel, |it| it.serve_hook(until, None))?
            || is_for_actions)
    }

    /// Which lane of a fixture kernel a thread is, if it stands at a waypoint.
    pub(super) fn lane(&mut self, thread: u64) -> Outcome<Option<u64>> {
        lanes::lane(&mut self.client, thread, &mut self.session.tag_register)
    }

    /// Ends the server, and opens a session of a new one.
    pub(super) fn restart(&mut self) -> Outcome<()> {
        self.client.connections.close();
        self.client.connections.end_servers();
        self.connect(Endpoint::Server)
    }

    /// Runs until a code object is listed.
    pub(super) fn await_module(&mut self, object: &str) -> Outcome<()> {
        while self.loader().and_then(|(it, client)| it.address(client, object, 0))?.is_none() {
            let stop = self.resume(Until::Libraries).blame(clause::LOAD_STOP)?;
            if self.session.loader.is_current() {
                let message =
                    format!("the device never stopped with {object}.elf in its library list");
                let expected = vec!["a stop with `library:` or `reason:dyld`".to_owned()];
                let actual = crate::scenario::Value::from(&stop).to_string();
                return Err(Ending::mismatch(message, expected, actual)).blame(clause::LOAD_STOP);
            }
        }
        Ok(())
    }

    /// The address of something in the current target's fixture, found by `look_up` in each file.
    pub(super) fn fixture_address(
        &mut self,
        what: &str,
        look_up: impl Fn(&mut Client, &str) -> Option<u64>,
    ) -> Outcome<u64> {
        if !self.is_on_device() {
            if let Some(address) = look_up(&mut self.client, PROGRAM) {
                return Ok(address.wrapping_add(self.session.symbols.slide(&mut self.client)?));
            }
        } else if let Some((object, address)) = CODE_OBJECTS
            .iter()
            .find_map(|(it, _)| Some((it, look_up(&mut self.client, &format!("{it}.elf"))?)))
        {
            let (loader, client) = self.loader()?;
            let missing = || format!("{object}.elf is not in the device's library list").into();
            let placed = loader.address(client, object, address)?;
            return placed.ok_or_else(missing).blame(clause::LIBRARY_LIST);
        }
        Err(Ending::Skipped(format!("the fixture has no {what}")))
    }
}
