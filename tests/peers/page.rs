//! docs/peers.md.

use std::collections::BTreeSet;

use lanewise_conformance::contract::Level;

use crate::Peer;
use crate::faults::Fault;

pub(crate) fn render(peers: &[Peer], faults: &[Fault]) -> String {
    let total = peers[0].0.cases.len();
    let (totals, effects) = (totals(peers, faults), effects(peers, faults));
    let reproductions: String = faults.iter().map(reproduction).collect();
    format!(
        "\
# Other servers

What `lanewise certify` finds in five servers that have no accelerator plugin: lldb-server 22.1 and a snapshot of 24,
gdbserver 13.1 and 18, and QEMU 7.2 in user mode. Each ran the {total} cases of `wire` and `process`, on x86-64 Debian 12.
[Bare stubs](stubs.md) has the stubs of microcontrollers, and Valgrind's.

`scripts/peers` runs them all and writes this page. A test fails if a server breaks a case that no fault
below explains, or passes one that a fault claims. To see the packets of one case:

```sh
lanewise certify examples/lldb-server.yaml --only wire/bad-checksum --verbose
```

The other manifests are in `examples/peers/`. A plugin that is built into lldb-server inherits its faults:
name it as your manifest's [`baseline`](certifying.md#inherited-faults), and they do not count against you.

{totals}
## Faults by cause

Each row is one fault of a server. A cell has the clauses that it breaks: a MUST in bold, and a SHOULD plain.

{effects}
## Reproductions

`>` is the client and `<` the server. Frames and acknowledgements are left out, except where they matter.
Addresses are those of one build of the fixtures in `scenarios/fixtures/`.
{reproductions}"
    )
}

fn row(first: &str, peers: &[Peer], cell: impl Fn(&Peer) -> String) -> String {
    format!("| {first} | {} |\n", peers.iter().map(cell).collect::<Vec<_>>().join(" | "))
}

fn heading(first: &str, peers: &[Peer]) -> String {
    row(first, peers, |peer| peer.0.name.clone()) + &row("---", peers, |_| "---".to_owned())
}

fn totals(peers: &[Peer], faults: &[Fault]) -> String {
    let steady = |title, label| {
        row(title, peers, |peer| {
            let unstable = peer.explained(faults, true);
            let cases = peer.0.cases.iter().filter(|it| !unstable.contains(&it.id));
            cases.filter(|it| it.label() == label).count().to_string()
        })
    };
    let unstable = |peer: &Peer| peer.explained(faults, true).len().to_string();
    [
        heading("Cases", peers),
        steady("Passed", "passed"),
        steady("Not applicable: about something that the server lacks", "not applicable"),
        steady("Failed: a MUST is broken", "failed"),
        steady("Warned: a SHOULD is broken", "warned"),
        row("Unstable: a fault decides them by chance", peers, unstable),
    ]
    .concat()
}

fn effects(peers: &[Peer], faults: &[Fault]) -> String {
    let line = |fault: &Fault| row(&fault.title, peers, |peer| effect(fault, peer));
    heading("Fault", peers) + &faults.iter().map(line).collect::<String>()
}

/// The clauses that a fault makes a peer break.
fn effect(fault: &Fault, peer: &Peer) -> String {
    if !fault.peers.contains(&peer.0.name) {
        return String::new();
    } else if fault.unstable {
        return "unstable".to_owned();
    }
    let findings = fault.cases.iter().filter_map(|id| peer.case(id)?.findings.first());
    let clauses: BTreeSet<_> = findings
        .map(|it| match it.level {
            Level::Must => format!("**{}**", it.clause),
            _ => it.clause.clone(),
        })
        .collect();
    Vec::from_iter(clauses).join(", ")
}

fn reproduction(fault: &Fault) -> String {
    let Fault { title, packets, .. } = fault;
    let cases = match &fault.fixture {
        Some(fixture) => format!("each case that debugs `{fixture}.c`"),
        None => format!("`{}`", fault.cases.join("`, `")),
    };
    let note = fault.note.as_ref().map_or(String::new(), |note| format!("\n{note}\n"));
    format!(
        "\n### {title}\n\n{}: {cases}.\n\n```text\n{packets}```\n{note}",
        fault.peers.join(", ")
    )
}
