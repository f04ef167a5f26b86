//! What a fault is: a few rules that spoil a correct server, and the clause that must notice.

use lanewise_protocol::frame::Frame;
use serde_json::Value as Json;

use crate::tap::Tap;

/// Requests that continue, step, or do either.
pub(crate) const CONTINUE: &str = "vCont;[cC]|c$|C[0-9a-f]{2}$";
pub(crate) const STEP: &str = "vCont;[sS]|s$|S[0-9a-f]{2}$";
pub(crate) const RESUME: &str = "vCont;|[cs]$|[CS][0-9a-f]{2}$";
/// Requests that get a stop reply.
pub(crate) const STOP: &str = r"vCont;|[cs?]$|[CS][0-9a-f]{2}$|qThreadStopInfo";
/// The plugin packets, in either dialect.
pub(crate) const INITIALIZE: &str = "j[A-Za-z]+PluginInitialize";
pub(crate) const HIT: &str = "j[A-Za-z]+PluginBreakpointHit";
pub(crate) const LIBRARY_INFO: &str = "j[A-Za-z]+PluginGetDynamicLoaderLibraryInfo";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Host,
    Device,
}

pub(crate) enum Rule {
    /// Runs as a client connects.
    Greeting(fn(&mut Tap)),
    /// Runs as a connection ends.
    Parting(fn(&mut Tap)),
    /// Sees each frame from the client first, and may change or drop it.
    Hearing(fn(&mut Tap, Frame) -> Option<Frame>),
    /// Runs for each request whose start matches the pattern.
    Request(&'static str, Box<dyn Fn(&mut Tap) + Send + Sync>),
    /// Changes each acknowledgement and framed packet on its way to the client.
    Writing(fn(&mut Tap, String) -> String),
}

pub(crate) struct Fault {
    pub(crate) name: String,
    /// Empty for a variation that breaks none.
    pub(crate) clause: &'static str,
    /// The cases to run. By default they are those that name the clause.
    pub(crate) cases: Option<&'static str>,
    /// Whether only a timeout can reveal it.
    pub(crate) is_silent: bool,
    /// Whether it breaks a MUST on the way, though its own clause is a SHOULD.
    pub(crate) is_failing: bool,
    /// Whether the server exits before it listens.
    pub(crate) is_stillborn: bool,
    /// Variables for the real server.
    pub(crate) environment: Vec<(&'static str, &'static str)>,
    /// Keys for the manifest.
    pub(crate) manifest: serde_json::Map<String, Json>,
    pub(crate) rules: Vec<(Side, Rule)>,
    side: Side,
}

/// A fault on the host's connection.
pub(crate) fn host(name: impl Into<String>, clause: &'static str) -> Fault {
    let (environment, manifest, rules) = Default::default();
    let name = name.into();
    Fault {
        name,
        clause,
        cases: None,
        is_silent: false,
        is_failing: false,
        is_stillborn: false,
        environment,
        manifest,
        rules,
        side: Side::Host,
    }
}

/// A fault on the device's connection.
pub(crate) fn device(name: impl Into<String>, clause: &'static str) -> Fault {
    host(name, clause).and(Side::Device)
}

impl Fault {
    /// Aims the rules that follow at another connection.
    pub(crate) fn and(self, side: Side) -> Self {
        Self { side, ..self }
    }

    pub(crate) fn seen_in(self, cases: &'static str) -> Self {
        Self { cases: Some(cases), ..self }
    }

    pub(crate) fn silent(self) -> Self {
        Self { is_silent: true, ..self }
    }

    pub(crate) fn failing(self) -> Self {
        Self { is_failing: true, ..self }
    }

    pub(crate) fn stillborn(self) -> Self {
        Self { is_stillborn: true, ..self }
    }

    pub(crate) fn declaring(mut self, key: &str, value: Json) -> Self {
        self.manifest.insert(key.to_owned(), value);
        self
    }

    pub(crate) fn under(self, group: &str) -> Self {
        Self { name: format!("{group}::{}", self.name), ..self }
    }

    pub(crate) fn in_fork_dialect(mut self) -> Self {
        self.environment.push(("LANEWISE_DIALECT", "fork"));
        self
    }

    /// The device lists the lanes of every resident block, as vendors' plugins do.
    pub(crate) fn with_all_lanes(mut self) -> Self {
        self.environment.push(("LANEWISE_LANES", "all"));
        self
    }

    fn rule(mut self, rule: Rule) -> Self {
        self.rules.push((self.side, rule));
        self
    }

    pub(crate) fn greeting(self, rule: fn(&mut Tap)) -> Self {
        self.rule(Rule::Greeting(rule))
    }

    pub(crate) fn parting(self, rule: fn(&mut Tap)) -> Self {
        self.rule(Rule::Parting(rule))
    }

    pub(crate) fn hearing(self, rule: fn(&mut Tap, Frame) -> Option<Frame>) -> Self {
        self.rule(Rule::Hearing(rule))
    }

    pub(crate) fn writing(self, rule: fn(&mut Tap, String) -> String) -> Self {
        self.rule(Rule::Writing(rule))
    }

    pub(crate) fn on(
        self,
        request: &'static str,
        rule: impl Fn(&mut Tap) + Send + Sync + 'static,
    ) -> Self {
        self.rule(Rule::Request(request, Box::new(rule)))
    }

    /// Answers in the server's place, so the request has no effect.
    pub(crate) fn answer(self, request: &'static str, reply: &'static str) -> Self {
        self.on(request, move |it| it.answer(reply))
    }

    /// Replaces what `request` matches, before the server sees it.
    pub(crate) fn rewrite(self, request: &'static str, with: &'static str) -> Self {
        self.on(request, move |it| it.rewrite(&format!("^(?:{request})"), with))
    }

    /// Replaces each match of `pattern` in the reply.
    pub(crate) fn edit(
        self,
        request: &'static str,
        pattern: &'static str,
        with: &'static str,
    ) -> Self {
        self.on(request, move |it| it.edit(pattern, with))
    }

    pub(crate) fn json(
        self,
        request: &'static str,
        change: impl Fn(&mut Json) + Send + Sync + 'static,
    ) -> Self {
        self.on(request, move |it| it.edit_json(&change))
    }

    /// Lets the server carry the request out, and drops its reply.
    pub(crate) fn mute(self, request: &'static str) -> Self {
        self.on(request, Tap::mute).silent()
    }

    /// Takes a feature out of `qSupported`.
    pub(crate) fn without(self, feature: &'static str) -> Self {
        self.on("qSupported", move |it| it.edit(&format!(";{feature}[+]"), ""))
    }
}
