//! The plugins' breakpoints in the host.

use serde_json::{Value as Json, json};

use crate::dialect::Traits;
use crate::engine::client::Client;
use crate::engine::client::symbols::{HostSymbols, in_linker};
use crate::engine::ending::Outcome;

#[derive(Clone)]
pub(super) struct Hook {
    plugin: String,
    breakpoint: Json,
    /// `None` while it waits for its library.
    address: Option<u64>,
}

impl Hook {
    /// The JSON that reports its hit.
    pub(super) fn hit_request(
        &self,
        client: &mut Client,
        symbols: &mut HostSymbols,
    ) -> Outcome<Json> {
        let names = self.breakpoint["symbol_names"].as_array().into_iter().flatten();
        let mut values = Vec::new();
        for name in names.filter_map(Json::as_str) {
            values.push(json!({"name": name, "value": symbols.find(client, name, "")?}));
        }
        Ok(
            json!({"plugin_name": self.plugin, "breakpoint": self.breakpoint, "symbol_values": values}),
        )
    }
}

/// Where a plugin's breakpoint goes, if its library has loaded.
pub(super) fn locate(
    client: &mut Client,
    symbols: &mut HostSymbols,
    breakpoint: &Json,
) -> Outcome<Option<u64>> {
    let traits = Traits::of(client.dialect());
    let by_name = &breakpoint[traits.by_name];
    match by_name["function_name"].as_str() {
        Some(name) => symbols.find(client, name, by_name["shlib"].as_str().unwrap_or("")),
        None => Ok(breakpoint[traits.by_address]["load_address"].as_u64()),
    }
}

/// A symbol that a plugin has asked for, with no breakpoint.
struct WantedSymbol {
    plugin: String,
    name: String,
    address: Option<u64>,
}

#[derive(Default)]
pub(super) struct Hooks {
    hooks: Vec<Hook>,
    symbols: Vec<WantedSymbol>,
    /// The dynamic linker's own hook, set while some of ours wait for their library, or a plugin for a stop.
    linker_hook: Option<u64>,
    /// The hook that the host stands on, to be set again once it has stepped off.
    standing_on: Option<u64>,
}

impl Hooks {
    pub(super) fn is_empty(&self) -> bool {
        self.hooks.is_empty() && self.linker_hook.is_none()
    }

    /// A plugin's hook at this address.
    pub(super) fn at(&self, address: u64) -> Option<&Hook> {
        self.hooks.iter().find(|it| it.address == Some(address))
    }

    /// Whether a plugin's hook is there, or the dynamic linker's.
    pub(super) fn is_set_at(&self, address: u64) -> bool {
        self.linker_hook == Some(address) || self.at(address).is_some()
    }

    /// The first breakpoint whose place has not been found.
    pub(super) fn first_pending(&self) -> Option<&Json> {
        self.hooks.iter().find(|it| it.address.is_none()).map(|it| &it.breakpoint)
    }

    pub(super) fn add(&mut self, plugin: &str, breakpoints: &[Json], symbols: &[Json]) {
        let hook =
            |it: &Json| Hook { plugin: plugin.to_owned(), breakpoint: it.clone(), address: None };
        self.hooks.extend(breakpoints.iter().map(hook));
        let wanted = |name: &str| WantedSymbol {
            plugin: plugin.to_owned(),
            name: name.to_owned(),
            address: None,
        };
        self.symbols.extend(symbols.iter().filter_map(Json::as_str).map(wanted));
    }

    /// The JSON that reports the symbols of one plugin that have been found since the last report.
    pub(super) fn take_found_symbols(&mut self) -> Option<Json> {
        let plugin = self.symbols.iter().find(|it| it.address.is_some())?.plugin.clone();
        let found = self.symbols.extract_if(.., |it| it.plugin == plugin && it.address.is_some());
        let values: Vec<_> =
            found.map(|it| json!({"name": it.name, "value": it.address})).collect();
        Some(json!({"plugin_name": plugin, "symbol_values": values}))
    }

    /// Sets each hook whose place can now be found. If some cannot, it watches for libraries to load.
    pub(super) fn insert(&mut self, client: &mut Client, symbols: &mut HostSymbols) -> Outcome<()> {
        for index in 0..self.hooks.len() {
            if self.hooks[index].address.is_none() {
                let address = locate(client, symbols, &self.hooks[index].breakpoint)?;
                self.hooks[index].address = self.insert_at(client, address)?;
            }
        }
        for wanted in self.symbols.iter_mut().filter(|it| it.address.is_none()) {
            wanted.address = symbols.find(client, &wanted.name, "")?;
        }
        let is_waiting =
            self.first_pending().is_some() || self.symbols.iter().any(|it| it.address.is_none());
        if is_waiting { self.watch_linker(client) } else { Ok(()) }
    }

    /// Makes the host stop whenever its libraries change.
    pub(super) fn watch_linker(&mut self, client: &mut Client) -> Outcome<()> {
        if self.linker_hook.is_none() {
            let address = in_linker(client, "_dl_debug_state")?;
            self.linker_hook = self.insert_at(client, address)?;
        }
        Ok(())
    }

    fn insert_at(&self, client: &mut Client, address: Option<u64>) -> Outcome<Option<u64>> {
        if let Some(address) = address.filter(|it| !self.is_set_at(*it)) {
            client.set_breakpoint(address, true)?;
        }
        Ok(address)
    }

    /// Removes the breakpoint that the host has hit, and hands over the hooks that it stood for.
    pub(super) fn lift(&mut self, client: &mut Client, pc: u64) -> Outcome<Vec<Hook>> {
        let hit = self.hooks.extract_if(.., |it| it.address == Some(pc)).collect();
        client.set_breakpoint(pc, false)?;
        Ok(hit)
    }

    /// Takes back the lifted hooks that stay enabled.
    pub(super) fn restore(
        &mut self,
        client: &mut Client,
        symbols: &mut HostSymbols,
        pc: u64,
        kept: Vec<Hook>,
    ) -> Outcome<()> {
        if self.linker_hook == Some(pc) {
            self.insert(client, symbols)?;
        }
        self.hooks.extend(kept);
        self.standing_on = self.is_set_at(pc).then_some(pc);
        Ok(())
    }

    /// Steps past a hook that stays enabled, and puts it back.
    pub(super) fn step_off(&mut self, client: &mut Client) -> Outcome<()> {
        if let Some(address) = self.standing_on.take() {
            client.step(None)?;
            client.set_breakpoint(address, true)?;
        }
        Ok(())
    }
}
