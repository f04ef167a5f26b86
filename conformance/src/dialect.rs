//! What the harness knows of each dialect of the accelerator protocol.

use lanewise_protocol::Dialect;
use lanewise_protocol::frame::escape;

/// One dialect's names and habits.
pub(crate) struct Traits {
    /// The keys of a breakpoint's two locators.
    pub(crate) by_name: &'static str,
    pub(crate) by_address: &'static str,
    /// Whether its client sends `jLLDBSettings` unasked.
    pub(crate) always_asks_settings: bool,
}

impl Traits {
    /// A server that announces no dialect is taken to speak LLDB's own.
    pub(crate) fn of(dialect: Option<Dialect>) -> &'static Self {
        match dialect.unwrap_or_default() {
            Dialect::Upstream => {
                &Self { by_name: "by_name", by_address: "by_address", always_asks_settings: false }
            }
            Dialect::Fork => {
                &Self { by_name: "name_info", by_address: "addr_info", always_asks_settings: true }
            }
        }
    }
}

/// A plugin packet with its JSON body.
pub(crate) fn plugin_packet(dialect: Option<Dialect>, name: &str, json: &[u8]) -> Vec<u8> {
    let prefix = dialect.unwrap_or_default().packet_prefix();
    [format!("{prefix}{name}:").into_bytes(), escape(json)].concat()
}
