//! The accelerator packets, whose state spans all of a session's connections.

use std::collections::HashMap;

use lanewise_protocol::Dialect;
use serde_json::Value;

use super::findings::{Check, Findings, Rule, require};
use super::json::{self, items};
use super::libraries::Libraries;
use super::link::Reply;
use super::peer::Peer;
use super::request::Kind;
use super::text::quote;
use crate::dialect::Traits;
use crate::stop::StopReply;

#[derive(Debug, Default)]
pub(super) struct Plugins {
    /// The actions that each identifier has named, by plugin.
    actions: HashMap<Value, HashMap<Value, Value>>,
    /// The plugins' breakpoints that have not been reported yet, with their plugin's name.
    awaited: Vec<(Value, Value)>,
    /// Something has run since the last breakpoint was asked for.
    has_run: bool,
    libraries: Libraries,
    /// The dialect that the host has announced or used.
    dialect: Option<Dialect>,
    is_first_revision: bool,
}

impl Plugins {
    pub(super) fn new(is_first_revision: bool) -> Self {
        Self { is_first_revision, ..Self::default() }
    }

    fn traits(&self, dialect: Dialect) -> Traits {
        if self.is_first_revision {
            Traits::in_first_revision(Some(dialect))
        } else {
            Traits::of(Some(dialect))
        }
    }

    /// Checks a device's reply by the session's dialect, or if none is known, by whichever it fits.
    fn by_any_dialect(&self, check: impl Fn(&Traits) -> Check) -> Check {
        let dialects =
            Dialect::ALL.into_iter().filter(|it| self.dialect.is_none_or(|own| own == *it));
        dialects.map(|it| check(&self.traits(it))).reduce(|a, b| b.or(a)).unwrap_or(Ok(()))
    }

    pub(super) fn forget_libraries(&mut self) {
        self.libraries = Libraries::default();
    }

    pub(super) fn note_running(&mut self) {
        self.has_run = true;
        self.libraries.may_have_changed();
    }

    pub(super) fn judge(&mut self, reply: &Reply, peer: &Peer, found: &mut Findings) {
        self.dialect = peer.dialect().or(self.dialect);
        match (&reply.request.kind, reply.request.name.as_str()) {
            (Kind::Initialize(dialect), _) if reply.is_answer() => {
                self.initialize(reply, *dialect, found);
            }
            (Kind::BreakpointHit(dialect, hit), _) => {
                if self.is_awaited(hit) && peer.dialect() == Some(*dialect) {
                    found.require(Rule::HitAnswered, reply.is_answer(), || {
                        format!("the plugin answers its own breakpoint with {}", quote(&reply.text))
                    });
                }
                self.hit(reply, *dialect, found);
            }
            _ if !reply.is_answer() => {}
            (Kind::Resume { .. } | Kind::StopQuery { .. }, _) => self.stop(reply, found),
            (Kind::Symbols(dialect), _) => {
                let actions = parse(reply, Rule::ActionsShape, |_| Ok(()), found)
                    .unwrap_or_default()["actions"]
                    .clone();
                if !actions.is_null() {
                    self.actions(reply, &actions, *dialect, found);
                }
            }
            (Kind::Libraries { dialect, full }, _) => {
                let shape = self.traits(*dialect).shapes.libraries;
                let list = parse(reply, Rule::LoaderShape, |it| shape.check(it), found);
                // With several plugins, the wire does not say whose list a connection carries.
                if let Some(list) = list.filter(|_| self.actions.len() <= 1) {
                    let changes = self.libraries.update(items(&list["library_infos"]), *full);
                    reply.check(Rule::LibraryChanges, changes, found);
                }
            }
            (Kind::Query, "jLLDBSettings") => {
                parse(
                    reply,
                    Rule::LoaderShape,
                    |json| self.by_any_dialect(|it| it.shapes.settings.check(json)),
                    found,
                );
            }
            (Kind::Query, "jAddressSpacesInfo") => {
                parse(
                    reply,
                    Rule::SpacesShape,
                    |all| self.by_any_dialect(|it| json::spaces(all, it)),
                    found,
                );
            }
            _ => {}
        }
    }

    fn initialize(&mut self, reply: &Reply, dialect: Dialect, found: &mut Findings) {
        let one_each = |all: &Value| {
            require!(all.is_array(), "the JSON is not an array of actions");
            json::distinct(all, "plugin_name")
        };
        let Some(all) = parse(reply, Rule::ActionsShape, one_each, found) else { return };
        for actions in items(&all) {
            self.actions(reply, actions, dialect, found);
        }
    }

    /// Whether this is the first report of a breakpoint that a plugin asked for, with all its symbols.
    fn is_awaited(&mut self, hit: &Value) -> bool {
        let values = items(&hit["symbol_values"]);
        let position = self.awaited.iter().position(|(plugin, breakpoint)| {
            let asked = items(&breakpoint["symbol_names"]);
            hit["plugin_name"] == *plugin
                && hit["breakpoint"] == *breakpoint
                && hit["symbol_values"].is_array()
                && values.iter().map(|it| &it["name"]).eq(asked)
        });
        let awaited = position.map(|position| self.awaited.remove(position)).is_some();
        awaited && self.has_run && values.iter().all(|it| it["value"].is_u64())
    }

    fn hit(&mut self, reply: &Reply, dialect: Dialect, found: &mut Findings) {
        let shape = self.traits(dialect).shapes.hit;
        if reply.is_answer()
            && let Some(json) = parse(reply, Rule::HitShape, |it| shape.check(it), found)
            && !json["actions"].is_null()
        {
            self.actions(reply, &json["actions"], dialect, found);
        }
    }

    fn stop(&mut self, reply: &Reply, found: &mut Findings) {
        let stop = StopReply::parse(&reply.data).filter(|it| it.defect.is_none());
        for (dialect, key) in stop.iter().flat_map(StopReply::actions) {
            if let Some(json) = reply.check(Rule::ActionsShape, json::from_hex(&key.value), found) {
                self.actions(reply, &json, dialect, found);
            }
        }
    }

    fn actions(&mut self, reply: &Reply, actions: &Value, dialect: Dialect, found: &mut Findings) {
        let traits = self.traits(dialect);
        if reply.check(Rule::ActionsShape, json::actions(actions, &traits), found).is_none() {
            return;
        }
        let (plugin, id) = (&actions["plugin_name"], &actions["identifier"]);
        // The fork requires actions in every hit's reply, and keeps 0 for those that ask nothing.
        // NVIDIA's plugin gives it to its first actions, which nothing can have come before.
        let is_first = matches!(reply.request.kind, Kind::Initialize(_)) && !self.is_first_revision;
        if traits.reserves_zero && *id == 0 && !is_first {
            let asks =
                !items(&actions["breakpoints"]).is_empty() || !actions["connect_info"].is_null();
            found
                .require(Rule::FreshActionId, !asks, || "the actions have the identifier 0".into());
            return;
        }
        // `?` and a second initialisation repeat earlier actions, which is what identifiers are for.
        let earlier =
            self.actions.entry(plugin.clone()).or_default().insert(id.clone(), actions.clone());
        found.require(Rule::FreshActionId, earlier.as_ref().is_none_or(|it| it == actions), || {
            format!(
                "plugin {} has used the identifier {id} for other actions",
                quote(plugin.to_string())
            )
        });
        if earlier.is_none() {
            let asked =
                items(&actions["breakpoints"]).iter().map(|it| (plugin.clone(), it.clone()));
            self.awaited.extend(asked);
            self.has_run = false;
        }
        if !actions["connect_info"].is_null() {
            reply.check(Rule::Connectable, connectable(&actions["connect_info"], &traits), found);
        }
    }
}

fn parse(
    reply: &Reply,
    rule: Rule,
    check: impl FnOnce(&Value) -> Check,
    found: &mut Findings,
) -> Option<Value> {
    let json = reply.json(rule, found)?;
    reply.check(rule, check(&json), found).map(|()| json)
}

/// Rules out the connections that LLDB is known to refuse.
fn connectable(info: &Value, traits: &Traits) -> Check {
    let field = |key: &str| info[key].as_str().unwrap_or_default();
    let (url, triple) = (field("connect_url"), field("triple"));
    require!(url.contains("://"), "`connect_url` is {}, which has no scheme", quote(url));
    let architecture = triple.split('-').next().unwrap_or_default();
    let refused = matches!(architecture, "amdgcn" | "nvptx" | "nvptx64" | "spirv64");
    require!(!refused || !traits.is_stock, "LLDB 23 rejects the triple {}", quote(triple));
    Ok(())
}
