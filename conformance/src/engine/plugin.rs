//! The client's half of the accelerator protocol: actions, hooks, and the second connection.

use std::collections::BTreeMap;

use lanewise_protocol::Dialect;
use lanewise_protocol::frame::escape;
use serde_json::{Value as Json, json};

use super::control::Until;
use super::halt::{Blame, Halt, Outcome, clause};
use super::session::Session;
use super::stop::Stop;
use crate::traffic::excerpt;
use crate::wire::Endpoint;

#[derive(Default)]
pub(crate) struct Plugins {
    /// Every set of actions so far, in order. `None` before the plugins are initialised.
    pub(super) actions: Option<Vec<Json>>,
    /// Each hit's request and reply.
    pub(super) hits: Vec<Json>,
    pub(super) url: Option<String>,
    /// Whether an action has asked for the device's libraries to be read again.
    pub(super) load_libraries: bool,
    /// Like LLDB 23, we remember only each plugin's latest identifier.
    latest: BTreeMap<String, Json>,
    hooks: Vec<Hook>,
    /// The dynamic linker's own hook, set while some of ours wait for their library.
    linker_hook: Option<u64>,
    /// The hook that the host stands on, if it is still inserted.
    standing_on: Option<u64>,
    /// The scenario wants the next hit for itself, before its plugin hears of it.
    holds_hit: bool,
    /// The scenario's own JSON for the next hit.
    spelling: Option<Vec<u8>>,
}

#[derive(Clone)]
struct Hook {
    plugin: String,
    breakpoint: Json,
    address: Option<u64>,
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

impl Session<'_> {
    pub(super) fn dialect(&self) -> Option<Dialect> {
        self.peers.iter().rev().find_map(|peer| Dialect::announced_in(&peer.features))
    }

    /// A plugin packet in the server's dialect, with its JSON body.
    pub(super) fn plugin_packet(&self, name: &str, body: &Json) -> Vec<u8> {
        self.spelled_packet(name, body.to_string().as_bytes())
    }

    fn spelled_packet(&self, name: &str, json: &[u8]) -> Vec<u8> {
        let prefix = self.dialect().unwrap_or_default().packet_prefix();
        [format!("{prefix}{name}:").into_bytes(), escape(json)].concat()
    }

    /// Initialises the plugins, once, and applies their actions.
    pub(super) fn initialize(&mut self) -> Outcome<()> {
        let host = self.channel_named("host")?;
        if self.plugins.actions.is_some() {
            return Ok(());
        }
        let missing = "qSupported announces neither accelerator-plugins+ nor gpu-plugins+";
        let dialect = self.dialect().ok_or(missing.into()).blame(clause::ANNOUNCED)?;
        self.plugins.actions = Some(Vec::new());
        self.on(host, |it| {
            let all = it.ask_json(format!("{}Initialize", dialect.packet_prefix()))?;
            all.as_array()
                .ok_or("the plugins' actions are not an array")?
                .iter()
                .try_for_each(|actions| it.apply(actions))
        })
        .blame(clause::INITIALIZE)
    }

    /// Runs the host until a plugin asks for a connection, and returns its address.
    pub(super) fn await_url(&mut self) -> Outcome<String> {
        self.initialize()?;
        if let Some(url) = &self.plugins.url {
            return Ok(url.clone());
        }
        let stop = self.resume(Until::Connection).blame(clause::ACTIVATES)?;
        let url = self.plugins.url.clone();
        url.ok_or_else(|| self.never_activated(&stop)).blame(clause::ACTIVATES)
    }

    /// Opens the connection that a plugin asks for, and says nothing on it.
    pub(super) fn dial_device(&mut self) -> Outcome<()> {
        if self.device.is_none() {
            let url = self.await_url()?;
            self.device = Some(self.open(Endpoint::Url(&url)).blame(clause::DEVICE_REACHABLE)?);
        }
        self.current = self.channel_named("device")?;
        Ok(())
    }

    pub(super) fn activate(&mut self) -> Outcome<()> {
        self.dial_device()?;
        if self.peer().stop.is_none() { self.greet(false) } else { Ok(()) }
    }

    fn never_activated(&self, stop: &Stop) -> Halt {
        let end = if stop.is_exit() { "ran to its end" } else { "stopped" };
        let mut message = format!("the program {end}, and no plugin had asked for a connection");
        if let Some(hook) = self.plugins.hooks.iter().find(|it| it.address.is_none()) {
            message += &format!(
                "; this hook was never found: {}",
                excerpt(hook.breakpoint.to_string().as_bytes())
            );
        }
        message.into()
    }

    pub(super) fn apply_stop_actions(&mut self, stop: &Stop) -> Outcome<()> {
        let (Some(dialect), Some(host)) = (self.dialect(), self.host) else { return Ok(()) };
        for (_, digits) in stop.keys.iter().filter(|it| it.0 == dialect.stop_actions_key()) {
            let actions = hex::decode(digits).ok().and_then(|it| serde_json::from_slice(&it).ok());
            let actions = actions.ok_or("the actions in a stop reply are not JSON in hex")?;
            self.on(host, |it| it.apply(&actions))?;
        }
        Ok(())
    }

    fn apply(&mut self, actions: &Json) -> Outcome<()> {
        let plugin = actions["plugin_name"].as_str().ok_or("actions lack a `plugin_name`")?;
        let identifier = &actions["identifier"];
        if self.plugins.latest.insert(plugin.to_owned(), identifier.clone()).as_ref()
            == Some(identifier)
        {
            return Ok(());
        }
        self.plugins.actions.get_or_insert_default().push(actions.clone());
        let hook =
            |it: &Json| Hook { plugin: plugin.to_owned(), breakpoint: it.clone(), address: None };
        self.plugins.hooks.extend(items(&actions["breakpoints"]).map(hook));
        if items(&actions["breakpoints"]).next().is_some() {
            self.insert_hooks()?;
        }
        if let Some(url) = actions["connect_info"]["connect_url"].as_str() {
            self.plugins.url.get_or_insert_with(|| url.to_owned());
        }
        if actions["load_libraries"] == true {
            (self.plugins.load_libraries, self.libraries) = (true, None);
        }
        Ok(())
    }

    /// Where a plugin's breakpoint goes, if its library has loaded.
    pub(super) fn hook_address(&mut self, breakpoint: &Json) -> Outcome<Option<u64>> {
        let (by_name, by_address) = match self.dialect() {
            Some(Dialect::Fork) => (&breakpoint["name_info"], &breakpoint["addr_info"]),
            _ => (&breakpoint["by_name"], &breakpoint["by_address"]),
        };
        match by_name["function_name"].as_str() {
            Some(name) => self.host_symbol(name, by_name["shlib"].as_str().unwrap_or("")),
            None => Ok(by_address["load_address"].as_u64()),
        }
    }

    fn is_hooked(&self, address: u64) -> bool {
        self.plugins.linker_hook == Some(address)
            || self.plugins.hooks.iter().any(|it| it.address == Some(address))
    }

    fn insert_hook(&mut self, address: Option<u64>) -> Outcome<Option<u64>> {
        if let Some(address) = address.filter(|it| !self.is_hooked(*it)) {
            self.set_breakpoint(address, true)?;
        }
        Ok(address)
    }

    fn insert_hooks(&mut self) -> Outcome<()> {
        for index in 0..self.plugins.hooks.len() {
            if self.plugins.hooks[index].address.is_none() {
                let address = self.hook_address(&self.plugins.hooks[index].breakpoint.clone())?;
                self.plugins.hooks[index].address = self.insert_hook(address)?;
            }
        }
        if self.plugins.linker_hook.is_none()
            && self.plugins.hooks.iter().any(|it| it.address.is_none())
        {
            let address = self.linker_symbol("_dl_debug_state")?;
            self.plugins.linker_hook = self.insert_hook(address)?;
        }
        Ok(())
    }

    /// If the host has stopped at a hook, tells its plugin, and says so.
    pub(super) fn take_hook(&mut self) -> Outcome<bool> {
        if self.plugins.hooks.is_empty() {
            return Ok(false);
        }
        let pc = self.register_value("pc", None)?;
        if !self.is_hooked(pc) || (self.plugins.holds_hit && self.hook_at(pc).is_some()) {
            return Ok(false);
        }
        let (hit, others): (Vec<_>, _) = std::mem::take(&mut self.plugins.hooks)
            .into_iter()
            .partition(|it| it.address == Some(pc));
        self.plugins.hooks = others;
        self.set_breakpoint(pc, false)?;
        let mut kept = Vec::new();
        for hook in hit {
            if !self.report_hit(&hook).blame(clause::HIT)? {
                kept.push(hook);
            }
        }
        if self.plugins.linker_hook == Some(pc) {
            self.insert_hooks()?;
        }
        self.plugins.hooks.extend(kept);
        self.plugins.standing_on = self.is_hooked(pc).then_some(pc);
        Ok(true)
    }

    fn hook_at(&self, address: u64) -> Option<&Hook> {
        self.plugins.hooks.iter().find(|it| it.address == Some(address))
    }

    /// Runs the host to a plugin's hook, and returns the request that would report it.
    pub(super) fn run_to_hook(&mut self) -> Outcome<Json> {
        self.initialize()?;
        if self.plugins.url.is_none() {
            self.plugins.holds_hit = true;
            let stop = self.resume(Until::Connection).blame(clause::ACTIVATES)?;
            self.plugins.holds_hit = false;
            if self.plugins.url.is_none() {
                let pc = (!stop.is_exit()).then(|| self.register_value("pc", None)).transpose()?;
                return match pc.and_then(|pc| self.hook_at(pc)).cloned() {
                    Some(hook) => self.hit_request(&hook),
                    None => Err(self.never_activated(&stop)).blame(clause::ACTIVATES),
                };
            }
        }
        Err(Halt::NotApplicable("the plugin connects without a hook".to_owned()))
    }

    /// Reports the hook that the host stands at with this JSON, and returns the reply.
    pub(super) fn report_hit_as(&mut self, spelling: Vec<u8>) -> Outcome<Json> {
        let earlier = self.plugins.hits.len();
        self.plugins.spelling = Some(spelling);
        self.take_hook()?;
        Ok(self.plugins.hits.get(earlier).ok_or("the host is not at a hook")?["reply"].clone())
    }

    fn hit_request(&mut self, hook: &Hook) -> Outcome<Json> {
        let mut values = Vec::new();
        for name in items(&hook.breakpoint["symbol_names"]).filter_map(Json::as_str) {
            values.push(json!({"name": name, "value": self.host_symbol(name, "")?}));
        }
        Ok(json!({
            "plugin_name": hook.plugin,
            "breakpoint": hook.breakpoint,
            "symbol_values": values,
        }))
    }

    /// Returns whether the plugin wants the hook disabled.
    fn report_hit(&mut self, hook: &Hook) -> Outcome<bool> {
        let request = self.hit_request(hook)?;
        let packet = match self.plugins.spelling.take() {
            Some(json) => self.spelled_packet("BreakpointHit", &json),
            None => self.plugin_packet("BreakpointHit", &request),
        };
        let reply = self.ask(packet)?;
        // LLDB carries on after a reply that it cannot read. The rules report it.
        let reply = super::session::parse_json(&reply).unwrap_or_default();
        self.plugins.hits.push(json!({"request": request, "reply": reply}));
        if reply["actions"]["plugin_name"].is_string() {
            self.apply(&reply["actions"])?;
        }
        Ok(reply["disable_bp"] == true)
    }

    /// Steps past a hook that stays enabled, and puts it back.
    pub(super) fn step_off_hook(&mut self) -> Outcome<()> {
        if let Some(address) = self.plugins.standing_on.take() {
            self.step(None)?;
            self.set_breakpoint(address, true)?;
        }
        Ok(())
    }
}
