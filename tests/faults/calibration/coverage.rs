//! Whatever a real debugger sends, some case sends too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use lanewise_conformance::transcript::Transcript;

use super::exchanges::{Exchange, exchanges, form};
use super::sessions::{Client, Programs};
use crate::legal;

/// What each case says to a sound server, by its id.
pub(super) static CASES: LazyLock<BTreeMap<String, Vec<Exchange>>> = LazyLock::new(|| {
    let (setup, outcome) = legal::SERVERS[0].run();
    assert_eq!(outcome.code, Some(0), "{outcome}");
    let files = fs::read_dir(setup.folder.path().join("report/transcripts")).unwrap();
    let paths: BTreeSet<_> = files.map(|it| it.unwrap().path()).collect();
    let traffic = paths.iter().map(|it| exchanges(&Transcript::load(it).unwrap().events()));
    outcome.run.cases.iter().map(|it| it.id.clone()).zip(traffic).collect()
});

fn described(exchange: &Exchange) -> String {
    format!("{:?}, {}: {}", exchange.side, exchange.state, form(&exchange.request))
}

pub(crate) fn each_request_has_a_case(client: Client) {
    let programs = Programs::build();
    let sessions = client.sessions().iter().map(|it| exchanges(&programs.record(client, it)));
    let sent: BTreeSet<_> = sessions.flatten().map(|it| described(&it)).collect();
    assert!(sent.len() > 40, "too little was recorded: {sent:#?}");
    let tried: BTreeSet<_> = CASES.values().flatten().map(described).collect();
    let untried: Vec<_> = sent.difference(&tried).collect();
    assert!(untried.is_empty(), "{client} sends these, and no case does: {untried:#?}");
}
