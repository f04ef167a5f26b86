//! What a server has said about itself on one connection.

use std::collections::{BTreeMap, BTreeSet};

use lanewise_protocol::Dialect;

use super::request::{Kind, Request};
use super::text::hex_number;

/// The default knows nothing, which suits a log that starts in mid-session.
#[derive(Debug, Default)]
pub(super) struct Peer {
    /// The latest reply to `qSupported`.
    pub(super) features: Option<String>,
    /// The reply to `vCont?`.
    pub(super) continue_actions: String,
    /// The client is known not to have asked for error strings.
    pub(super) plain_errors_only: bool,
    /// The names of the packets that have had a real answer.
    pub(super) answered: BTreeSet<String>,
    /// A process has stopped, and has not since exited or been let go.
    pub(super) has_process: bool,
    /// The threads of the latest listing.
    pub(super) threads: BTreeSet<u64>,
    /// The documents that `qXfer` has partly sent, by object and annex.
    pub(super) documents: BTreeMap<(String, String), Vec<u8>>,
}

impl Peer {
    pub(super) fn opened() -> Self {
        Self { plain_errors_only: true, ..Self::default() }
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|features| features.split(';'))
    }

    pub(super) fn advertises(&self, feature: &str) -> bool {
        self.features().any(|it| it.strip_suffix('+') == Some(feature))
    }

    pub(super) fn dialect(&self) -> Option<Dialect> {
        Dialect::announced_in(self.features.as_deref()?)
    }

    /// The longest payload that the server has promised to take.
    pub(super) fn packet_size(&self) -> u64 {
        /// What GDB sends to a stub that states no limit.
        const CUSTOMARY: u64 = 399;
        let stated = self.features().find_map(|it| hex_number(it.strip_prefix("PacketSize=")?));
        stated.unwrap_or(CUSTOMARY)
    }

    /// Why the server may not call this request unsupported, if it may not.
    pub(super) fn commitment(&self, request: &Request) -> Option<&'static str> {
        let advertised = match (&request.kind, request.name.as_str()) {
            (Kind::Malformed | Kind::ReadMemory { length: 0 }, _) => return None,
            (_, "?" | "m") => return Some("every server implements it"),
            (_, "x") => self.advertises("binary-upload"),
            (_, "bs") => self.advertises("ReverseStep"),
            (_, "bc") => self.advertises("ReverseContinue"),
            (_, "jLLDBSettings") => self.advertises("lldb-settings"),
            (_, "vCont") => {
                let offered = |action: &str| action.starts_with(self.offered_letters().as_slice());
                let all_offered = request.text.split(';').skip(1).all(offered);
                return all_offered.then_some("`vCont?` offers it");
            }
            // An annex that the server lacks may count as an unsupported packet.
            (Kind::Transfer { annex, .. }, name) => {
                let usual = if name == "qXfer:features:read" { "target.xml" } else { "" };
                let promised = annex == usual && self.advertises(name);
                return promised.then_some("`qSupported` advertises it");
            }
            (Kind::Initialize(dialect), _) => self.dialect() == Some(*dialect),
            (_, name) => self.advertises(name),
        };
        // The output of a monitor command, and a list of address spaces, may be empty.
        let earlier = self.answered.contains(&request.name)
            && !matches!(request.name.as_str(), "qRcmd" | "jAddressSpacesInfo");
        advertised
            .then_some("`qSupported` advertises it")
            .or(earlier.then_some("it has worked before"))
    }

    fn offered_letters(&self) -> Vec<char> {
        self.continue_actions.split(';').skip(1).filter_map(|it| it.chars().next()).collect()
    }
}
