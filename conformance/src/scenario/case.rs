//! A scenario as one case of a run.

use std::sync::Arc;

use super::{Kernel, Scenario, Scope, Step, Value};
use crate::contract::Profile;
use crate::outcome::{CaseResult, Place};
use crate::yaml::{LoadError, Node, Outline, Source};

/// One run of a scenario.
#[derive(Clone, Debug)]
pub struct Case {
    id: String,
    title: String,
    pub(crate) profile: Profile,
    pub(crate) scenario: Arc<Scenario>,
    /// Its entry of the scenario's `each`.
    pub(crate) it: Value,
    /// Whether this is the scenario's second run, on the device's connection.
    pub(crate) mirrored: bool,
    pub(crate) origin: Origin,
}

/// Where a scenario is written, and the verbs that it can call from there.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(super) source: Arc<Source>,
    /// The scenario's position among those of its file.
    pub(super) position: usize,
    pub(crate) scope: Arc<Scope>,
}

impl Case {
    /// The cases of a scenario: one for each entry of `each`, and again for `also`.
    pub(super) fn all_of(
        scenario: Scenario,
        profile: Profile,
        prefix: &str,
        origin: &Origin,
    ) -> Vec<Self> {
        let (scenario, mut cases) = (Arc::new(scenario), Vec::new());
        let Scenario { id, title, each, also, .. } = &*scenario;
        let entry = |(key, it): (&String, _)| {
            (format!("{id}/{key}"), format!("{title} ({key})"), Value::from(it))
        };
        let plain = each.is_empty().then(|| (id.clone(), title.clone(), Value::Null));
        for (name, title, it) in each.iter().map(entry).chain(plain) {
            let (id, scenario, origin) =
                (format!("{profile}/{prefix}{name}"), scenario.clone(), origin.clone());
            let case = Self { id, title, profile, scenario, it, mirrored: false, origin };
            cases.extend(also.map(|also| Self {
                id: format!("{also}/{}", case.id),
                title: format!("{}, on the device's connection", case.title),
                profile: also,
                mirrored: true,
                ..case.clone()
            }));
            cases.push(case);
        }
        cases
    }

    /// An error that points at its scenario.
    pub(super) fn mistake(&self, message: String) -> LoadError {
        self.origin.source.mistake_at(self.offset(None), message, None)
    }

    /// Its id, title, profile and clauses, as a result with no findings.
    pub fn header(&self) -> CaseResult {
        CaseResult::new(&self.id, &self.title, self.profile, &self.scenario.clauses)
    }

    /// The profile and a name, such as `wire/bad-checksum`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The host fixture that the server debugs.
    pub(crate) fn program(&self) -> &str {
        match (self.scenario.program.as_deref(), self.profile) {
            (Some(program), _) if !self.mirrored => program,
            (_, Profile::Wire | Profile::Process | Profile::Stub) => "basic",
            (_, Profile::Plugin) => "plugin",
            _ => "device",
        }
    }

    /// The kernel that is about to run at the first step, if any.
    pub(crate) fn kernel(&self) -> Option<Kernel> {
        let default = (self.mirrored && self.profile != Profile::Plugin).then(Kernel::default);
        self.scenario.kernel.as_ref().map(|it| it.value.clone()).or(default)
    }

    /// Where a step is written, or else the scenario.
    pub(crate) fn place(&self, step: Option<&Step>) -> Place {
        let before = self.origin.source.text.bytes().take(self.offset(step).unwrap_or(0));
        Place {
            file: self.origin.source.name.clone(),
            line: 1 + before.filter(|&byte| byte == b'\n').count(),
            step: step.map_or("start", |it| &it.summary).to_owned(),
        }
    }

    /// Serde keeps no positions, so this walks the file's outline beside the steps.
    fn offset(&self, step: Option<&Step>) -> Option<usize> {
        fn find(steps: &[Step], parent: Node, wanted: &Step) -> Option<usize> {
            steps.iter().zip(parent.get("steps")?.items()).find_map(|(step, node)| {
                std::ptr::eq(step, wanted)
                    .then(|| node.offset())
                    .or_else(|| find(step.body(), node, wanted))
            })
        }
        let outline = Outline::new(&self.origin.source.text).ok()?;
        let scenario = outline.root()?.get("scenarios")?.items().nth(self.origin.position)?;
        step.and_then(|it| find(&self.scenario.steps, scenario, it)).or(Some(scenario.offset()))
    }
}
