//! docs/peers.md.

use crate::Peer;
use crate::faults::Fault;

pub(crate) fn render(peers: &[Peer], faults: &[Fault]) -> String {
    let total = peers[0].statuses.len();
    let (totals, effects) = (totals(peers, faults), effects(peers, faults));
    let reproductions: String = faults.iter().map(reproduction).collect();
    format!(
        "\
# Other servers

What `lanewise certify` finds in four servers that have no accelerator plugin: lldb-server 22.1 and 23.1,
gdbserver 13.1, and QEMU 7.2 in user mode. Each ran the {total} cases of `wire` and `process`, on x86-64 Debian 12.

`scripts/peers` runs them all and writes this page. A test fails if a server breaks a case that no fault
below explains, or passes one that a fault claims. To see the packets of one case:

```sh
lanewise certify examples/lldb-server.yaml --only wire/bad-checksum --verbose
```

The other manifests are in `examples/peers/`. A plugin that is built into lldb-server inherits its faults:
list those cases under `waivers` in your manifest. None of them is in the `plugin` profile.

{totals}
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
    row(first, peers, |peer| peer.name.clone()) + &row("---", peers, |_| "---".to_owned())
}

fn totals(peers: &[Peer], faults: &[Fault]) -> String {
    let steady = |label, status| {
        row(label, peers, |peer| {
            let unstable = peer.explained(faults, true);
            let cases = peer.statuses.iter().filter(|(id, _)| !unstable.contains(*id));
            cases.filter(|(_, it)| *it == status).count().to_string()
        })
    };
    let unstable = |peer: &Peer| peer.explained(faults, true).len().to_string();
    [
        heading("Cases", peers),
        steady("Passed, or about something that the server lacks", "passed"),
        steady("Failed: a MUST is broken", "failed"),
        steady("Warned: a SHOULD is broken", "warned"),
        row("Unstable: a fault decides them by chance", peers, unstable),
    ]
    .concat()
}

fn effects(peers: &[Peer], faults: &[Fault]) -> String {
    let line = |fault: &Fault| row(&fault.title, peers, |peer| effect(fault, peer).to_owned());
    heading("Fault", peers) + &faults.iter().map(line).collect::<String>()
}

/// The worst that a fault does to a peer's cases.
fn effect(fault: &Fault, peer: &Peer) -> &'static str {
    if !fault.peers.contains(&peer.name) {
        ""
    } else if fault.unstable {
        "unstable"
    } else if fault.cases.iter().any(|id| peer.statuses[id] == "failed") {
        "**fails**"
    } else {
        "warns"
    }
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
