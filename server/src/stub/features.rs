//! The opening of the conversation, which finds out what a stub offers.

use serde_json::Value;

use super::config::{Config, Timing};
use super::remote::{Remote, number, value_of};
use crate::process::{AddressSpace, Result, SpaceId, WatchTiming};

/// For a stub that does not say how many it has. It refuses the one too many.
const USUAL_WATCHPOINTS: usize = 4;

/// The stub's reply to `qSupported`.
pub(super) struct Supported(String);

impl Supported {
    pub(super) fn negotiate(remote: &mut Remote) -> Result<Self> {
        let supported = Self(remote.ask("qSupported:swbreak+;hwbreak+;xmlRegisters=i386")?);
        let size = supported.0.split(';').find_map(|it| number(it.strip_prefix("PacketSize=")?));
        remote.set_packet_bytes(size.unwrap_or(0) as usize);
        if supported.has("QStartNoAckMode") && remote.ask("QStartNoAckMode")? == "OK" {
            remote.stop_acknowledging();
        }
        remote.ask("QEnableErrorStrings")?;
        Ok(supported)
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        self.0.split(';').any(|it| it.strip_suffix('+') == Some(feature))
    }
}

/// What only asking shows.
pub(super) struct Features {
    pub(super) has_vcont: bool,
    pub(super) has_hardware_breakpoints: bool,
    /// `None` if it has no watchpoints.
    pub(super) watchpoint_capacity: Option<usize>,
    pub(super) watch_timing: WatchTiming,
    pub(super) spaces: Vec<AddressSpace>,
    pub(super) auxiliary_vector: Option<Vec<u8>>,
}

impl Features {
    pub(super) fn probe(
        remote: &mut Remote,
        supported: &Supported,
        config: &Config,
    ) -> Result<Self> {
        // Removing what was never inserted does nothing, and gets the empty reply only from a stub that lacks the kind.
        let has_hardware_breakpoints = !remote.ask("z1,0,2")?.is_empty();
        let has_watchpoints = !remote.ask("z2,0,1")?.is_empty();
        let capacity =
            value_of("num", &remote.ask("qWatchpointSupportInfo:")?).and_then(|it| it.parse().ok());
        let host_info = remote.ask("qHostInfo")?;
        let watch_timing =
            match (config.watchpoints, value_of("watchpoint_exceptions_received", &host_info)) {
                (Some(Timing::Before), _) | (None, Some("before")) => WatchTiming::Before,
                (Some(Timing::After), _) | (None, Some("after")) => WatchTiming::After,
                (None, _) => WatchTiming::Usual,
            };
        Ok(Self {
            has_vcont: remote.ask("vCont?")?.contains(";s"),
            has_hardware_breakpoints,
            watchpoint_capacity: has_watchpoints.then_some(capacity.unwrap_or(USUAL_WATCHPOINTS)),
            watch_timing,
            spaces: spaces(&remote.ask("jAddressSpacesInfo")?),
            auxiliary_vector: supported
                .has("qXfer:auxv:read")
                .then(|| remote.download("auxv", ""))
                .and_then(Result::ok),
        })
    }
}

fn spaces(reply: &str) -> Vec<AddressSpace> {
    let space = |entry: Value| {
        Some(AddressSpace {
            id: SpaceId(entry["space_id"].as_u64()?),
            name: entry["name"].as_str()?.into(),
            per_thread: entry["is_thread_specific"].as_bool()?,
        })
    };
    serde_json::from_str::<Vec<Value>>(reply).into_iter().flatten().filter_map(space).collect()
}
