//! The editor's breakpoints. Each is set on both sides, and is verified once either has found a place for it.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::adapter::Adapter;
use super::editor;
use super::ids::Ids;
use super::wire::{Result, Side, items, text};

/// The breakpoints of one request. The next with the same command and source replaces them.
struct List {
    arguments: Value,
    breakpoints: Vec<Breakpoint>,
}

struct Breakpoint {
    id: u64,
    asked: Value,
    /// One on an address belongs to one side.
    only: Option<Side>,
    /// What each lldb-dap last said of it.
    states: HashMap<Side, Value>,
}

impl Breakpoint {
    fn for_editor(&self) -> Value {
        let mut states = [Side::Device, Side::Host].iter().filter_map(|side| self.states.get(side));
        let mut shown = json!({"id": self.id, "verified": false});
        if let Some(state) = states.clone().find(|state| state["verified"] == true) {
            shown["verified"] = true.into();
            for key in ["line", "column"].into_iter().filter(|key| state[key].is_u64()) {
                shown[key] = state[key].clone();
            }
        } else {
            let pending =
                "No code here has been loaded. In a kernel, it will be set when that loads.";
            shown["message"] =
                states.find_map(|state| state["message"].as_str()).unwrap_or(pending).into();
            shown["reason"] = "pending".into();
        }
        shown
    }
}

impl List {
    fn send(&mut self, command: &str, side: Side, adapter: &mut Adapter) -> Result<()> {
        let own = self.breakpoints.iter_mut().filter(|it| it.only.is_none_or(|only| only == side));
        let own: Vec<_> = own.collect();
        self.arguments["breakpoints"] = own.iter().map(|it| it.asked.clone()).collect();
        let reply = adapter.request(command, &self.arguments)?;
        for (breakpoint, state) in own.into_iter().zip(items(&reply["breakpoints"])) {
            breakpoint.states.insert(side, state.clone());
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Breakpoints {
    /// By command and source.
    lists: BTreeMap<(String, String), List>,
    last_id: u64,
}

impl Breakpoints {
    /// Answers one of the four requests that set breakpoints.
    pub(super) fn set<'a>(
        &mut self,
        command: &str,
        arguments: &Value,
        ids: &Ids,
        adapters: impl Iterator<Item = (Side, &'a mut Adapter)>,
    ) -> Result<Value> {
        let source = &arguments["source"];
        let (source_side, translated) = ids.for_adapter(json!({"source": source}));
        let breakpoints = items(&arguments["breakpoints"]).iter().map(|asked| {
            let (only, asked) = ids.for_adapter(asked.clone());
            self.last_id += 1;
            Breakpoint {
                id: self.last_id,
                asked,
                only: only.or(source_side),
                states: HashMap::new(),
            }
        });
        let arguments = if source.is_null() { json!({}) } else { translated };
        let mut list = List { arguments, breakpoints: breakpoints.collect() };
        let key = (command.into(), text(&source["path"]).into());
        // LLDB 22 goes on testing a breakpoint's first condition, so one whose condition changes is deleted first.
        let is_outdated = |old: &mut Breakpoint| {
            old.asked["condition"].is_string()
                && list.breakpoints.iter().all(|new| new.asked != old.asked)
        };
        let mut earlier = self.lists.remove(&key);
        let deleted = earlier.as_mut().map(|it| it.breakpoints.extract_if(.., is_outdated).count());
        earlier = earlier.filter(|_| deleted > Some(0));
        for (side, adapter) in
            adapters.filter(|(side, _)| source_side.is_none_or(|only| only == *side))
        {
            earlier.iter_mut().try_for_each(|earlier| earlier.send(command, side, adapter))?;
            list.send(command, side, adapter)?;
        }
        let shown: Value = list.breakpoints.iter().map(Breakpoint::for_editor).collect();
        self.lists.insert(key, list);
        Ok(json!({"breakpoints": shown}))
    }

    /// Gives them to a new lldb-dap. Those on an address of the earlier one's mean nothing to it, and are removed.
    pub(super) fn set_again(&mut self, side: Side, adapter: &mut Adapter) -> Result<()> {
        for ((command, _), list) in &mut self.lists {
            for gone in list.breakpoints.extract_if(.., |it| it.only == Some(side)) {
                editor::event(
                    "breakpoint",
                    json!({"reason": "removed", "breakpoint": gone.for_editor()}),
                );
            }
            if list.breakpoints.iter().all(|it| it.only.is_some()) {
                continue;
            }
            let before: Vec<_> = list.breakpoints.iter().map(Breakpoint::for_editor).collect();
            list.send(command, side, adapter)?;
            list.breakpoints
                .iter()
                .zip(before)
                .for_each(|(it, before)| announce_change(it, &before));
        }
        Ok(())
    }

    /// Takes the body of a `breakpoint` event. One that was set in the console is unknown to the editor.
    pub(super) fn update(&mut self, side: Side, body: &Value) {
        let state = &body["breakpoint"];
        if let Some(breakpoint) =
            self.find(side, &state["id"], false).filter(|_| body["reason"] == "changed")
        {
            let before = breakpoint.for_editor();
            breakpoint.states.insert(side, state.clone());
            announce_change(breakpoint, &before);
        }
    }

    /// Translates the `hitBreakpointIds` of a `stopped` event.
    pub(super) fn name_hits(&mut self, side: Side, stop: &mut Value) {
        let is_data = stop["reason"] == "data breakpoint";
        if let Some(ids) = stop.get_mut("hitBreakpointIds") {
            *ids =
                items(ids).iter().filter_map(|id| Some(self.find(side, id, is_data)?.id)).collect();
        }
    }

    /// LLDB numbers its watchpoints apart from its breakpoints.
    fn find(&mut self, side: Side, id: &Value, is_data: bool) -> Option<&mut Breakpoint> {
        let lists = self
            .lists
            .iter_mut()
            .filter(|((command, _), _)| (command == "setDataBreakpoints") == is_data);
        let mut all = lists.flat_map(|(_, list)| &mut list.breakpoints);
        all.find(|it| it.states.get(&side).is_some_and(|state| state["id"] == *id))
    }
}

fn announce_change(breakpoint: &Breakpoint, before: &Value) {
    let now = breakpoint.for_editor();
    if now != *before {
        editor::event("breakpoint", json!({"reason": "changed", "breakpoint": now}));
    }
}
