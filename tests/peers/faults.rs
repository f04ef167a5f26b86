//! The faults that the peers are known to have.

use lanewise_conformance::scenario::Suite;
use lanewise_conformance::yaml::Source;
use serde::Deserialize;
use serde_json::Value;

use crate::source;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fault {
    pub(crate) title: String,
    pub(crate) peers: Vec<String>,
    #[serde(default)]
    pub(crate) cases: Vec<String>,
    pub(crate) fixture: Option<String>,
    #[serde(default)]
    pub(crate) unstable: bool,
    pub(crate) packets: String,
    pub(crate) note: Option<String>,
}

impl Fault {
    pub(crate) fn all() -> Vec<Self> {
        Source::read(&source("tests/peers/faults.yaml")).unwrap().parse().unwrap()
    }

    pub(crate) fn case_ids(&self) -> Vec<String> {
        self.fixture.as_deref().map_or_else(|| self.cases.clone(), cases_that_debug)
    }
}

fn cases_that_debug(fixture: &str) -> Vec<String> {
    let files = Suite::read_folder(&source("scenarios/process")).unwrap();
    let files = files.iter().map(|file| file.parse::<Value>().unwrap());
    let scenarios =
        files.flat_map(|file| file["scenarios"].as_array().cloned().unwrap_or_default());
    let wanted = scenarios.filter(|it| it["program"] == fixture);
    let ids = |scenario: Value| {
        let id = format!("process/{}", scenario["id"].as_str().unwrap());
        let each = scenario["each"].as_object();
        each.map_or(vec![id.clone()], |it| it.keys().map(|key| format!("{id}/{key}")).collect())
    };
    wanted.flat_map(ids).collect()
}
