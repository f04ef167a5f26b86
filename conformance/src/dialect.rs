//! All that the harness knows of each dialect of the accelerator protocol: names, shapes and habits.
//!
//! The shapes do not share the protocol crate's serde types, so that a slip in those cannot hide itself.

use lanewise_protocol::Dialect;
use lanewise_protocol::frame::escape;
use serde::Serialize;

use crate::shape::Need::{NotNull, Optional, Required};
use crate::shape::Shape::{self, AnyOf, Array, Bool, Both, I64, Object, Text, U32, U64};

/// One dialect. A scenario's `traits()` gives all of it but the shapes.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Traits {
    /// The keys of a breakpoint's two locators.
    pub(crate) by_name: &'static str,
    pub(crate) by_address: &'static str,
    /// The `dyld_plugin_name` that selects the loader packet, and the settings that route it.
    pub(crate) loader: &'static str,
    pub(crate) plugin_name_key: &'static str,
    pub(crate) asks_device_key: &'static str,
    /// Whether its client asks for settings and address spaces only when `qSupported` offers them.
    pub(crate) advertises: bool,
    /// Whether stock LLDB 23 and 24 speak it, with their architectures, platforms and library lists.
    pub(crate) is_stock: bool,
    /// Whether its client echoes an address of 2^63 or more as a negative number.
    pub(crate) signs_addresses: bool,
    /// Whether actions can wait for the device, and can ask for symbols.
    pub(crate) synchronises: bool,
    /// Whether the identifier 0 marks the actions of a hit that asks for nothing.
    pub(crate) reserves_zero: bool,
    #[serde(skip)]
    pub(crate) shapes: Shapes,
}

/// The JSON that a dialect's clients accept. Where its revisions differ, a shape lists each.
#[derive(Clone, Copy)]
pub(crate) struct Shapes {
    pub(crate) actions: Shape,
    /// A hit's reply, apart from what is in its actions.
    pub(crate) hit: Shape,
    pub(crate) settings: Shape,
    pub(crate) libraries: Shape,
    pub(crate) spaces: Shape,
}

/// The key of a space's id, and the key that it has where spaces are read by `qMemRead`.
pub(crate) const SPACE_ID: &str = "space_id";
pub(crate) const OLD_SPACE_ID: &str = "value";

const BY_NAME: Shape = Object(&[("function_name", Required, Text), ("shlib", Optional, Text)]);
const BY_ADDRESS: Shape = Object(&[("load_address", Required, U64)]);
const HIT: Shape =
    Object(&[("disable_bp", Required, Bool), ("auto_resume_native", Required, Bool)]);
const SECTIONS: Shape =
    Array(&Object(&[("names", Required, Array(&Text)), ("load_address", Required, U64)]));
const LIBRARY: Shape = Object(&[
    ("pathname", Required, Text),
    ("load", Required, Bool),
    ("uuid", Optional, Text),
    ("load_address", Optional, U64),
    ("file_offset", Optional, U64),
    ("file_size", Optional, U64),
    ("native_memory_address", Optional, U64),
    ("native_memory_size", Optional, U64),
]);
const SPACE: Shape = Object(&[("name", Required, Text), ("is_thread_specific", Required, Bool)]);
const SPACES: Shape = Array(&Both(&SPACE, &Object(&[(SPACE_ID, Required, U64)])));

const UPSTREAM: Traits = Traits {
    by_name: "by_name",
    by_address: "by_address",
    loader: "accelerator-gdb-remote",
    plugin_name_key: "accelerator_plugin_name",
    asks_device_key: "send_dyld_packet_to_accelerator",
    advertises: true,
    is_stock: true,
    signs_addresses: true,
    synchronises: false,
    reserves_zero: false,
    shapes: Shapes {
        actions: Object(&[
            ("plugin_name", Required, Text),
            ("session_name", Required, Text),
            ("identifier", Required, I64),
            ("breakpoints", Required, Array(&UPSTREAM_BREAKPOINT)),
            ("connect_info", Optional, UPSTREAM_CONNECTION),
        ]),
        hit: HIT,
        settings: UPSTREAM_SETTINGS,
        libraries: Object(&[("library_infos", Required, Array(&UPSTREAM_LIBRARY))]),
        spaces: SPACES,
    },
};
const UPSTREAM_BREAKPOINT: Shape = Object(&[
    ("identifier", Required, I64),
    ("by_name", Optional, BY_NAME),
    ("by_address", Optional, BY_ADDRESS),
    ("symbol_names", Required, Array(&Text)),
]);
const UPSTREAM_CONNECTION: Shape = Object(&[
    ("connect_url", Required, Text),
    ("platform_name", Required, Text),
    ("triple", Required, Text),
    ("synchronous", Required, Bool),
    ("exe_path", Optional, Text),
]);
const UPSTREAM_SETTINGS: Shape = Object(&[
    ("dyld_plugin_name", Optional, Text),
    ("accelerator_plugin_name", Optional, Text),
    ("send_dyld_packet_to_accelerator", Optional, Bool),
]);
const UPSTREAM_LIBRARY: Shape = Both(&LIBRARY, &Object(&[("loaded_sections", NotNull, SECTIONS)]));

const FORK: Traits = Traits {
    by_name: "name_info",
    by_address: "addr_info",
    loader: "gdb-remote-gpu",
    plugin_name_key: "gpu_plugin_name",
    asks_device_key: "send_dyld_packet_to_gpu",
    advertises: false,
    is_stock: false,
    signs_addresses: false,
    synchronises: true,
    reserves_zero: true,
    shapes: Shapes {
        // NVIDIA's branch has no `symbol_names`.
        actions: Both(&FORK_ACTIONS, &Object(&[("symbol_names", NotNull, Array(&Text))])),
        hit: Both(&HIT, &Object(&[("actions", Required, Object(&[]))])),
        settings: Object(&[
            ("dyld_plugin_name", Required, Text),
            ("gpu_plugin_name", Required, Text),
            ("send_dyld_packet_to_gpu", Required, Bool),
        ]),
        libraries: Object(&[("library_infos", Required, Array(&FORK_LIBRARY))]),
        spaces: AnyOf(&[SPACES, Array(&Both(&SPACE, &Object(&[(OLD_SPACE_ID, Required, U64)])))]),
    },
};
const FORK_ACTIONS: Shape = Object(&[
    ("plugin_name", Required, Text),
    ("session_name", Required, Text),
    ("identifier", Required, U32),
    ("breakpoints", Required, Array(&FORK_BREAKPOINT)),
    ("connect_info", Optional, FORK_CONNECTION),
    ("stop_id", Optional, U32),
    ("wait_for_gpu_process_to_stop", Required, Bool),
    ("load_libraries", Required, Bool),
    ("resume_gpu_process", Required, Bool),
    ("wait_for_gpu_process_to_resume", Required, Bool),
]);
const FORK_BREAKPOINT: Shape = Object(&[
    ("identifier", Required, U32),
    ("name_info", Optional, BY_NAME),
    ("addr_info", Optional, BY_ADDRESS),
    ("symbol_names", Required, Array(&Text)),
]);
const FORK_CONNECTION: Shape = Object(&[
    ("connect_url", Required, Text),
    ("platform_name", Optional, Text),
    ("triple", Optional, Text),
    ("synchronous", Required, Bool),
    ("exe_path", Optional, Text),
    ("copy_cpu_breakpoints_during_attaching", Required, Bool),
]);
const FORK_LIBRARY: Shape = Both(&LIBRARY, &Object(&[("loaded_sections", Required, SECTIONS)]));

/// What revision 1 of the contract took for both dialects.
const FIRST_SETTINGS: Shape = Both(
    &UPSTREAM_SETTINGS,
    &Object(&[("gpu_plugin_name", Optional, Text), ("send_dyld_packet_to_gpu", Optional, Bool)]),
);
const FIRST_LIBRARIES: Shape = Object(&[(
    "library_infos",
    Required,
    Array(&Both(&LIBRARY, &Object(&[("loaded_sections", Optional, SECTIONS)]))),
)]);
const FIRST_FORK_ACTIONS: Shape =
    Both(&FORK_ACTIONS, &Object(&[("symbol_names", Required, Array(&Text))]));

impl Traits {
    /// A server that announces no dialect is taken to speak LLDB's own.
    pub(crate) fn of(dialect: Option<Dialect>) -> Self {
        match dialect.unwrap_or_default() {
            Dialect::Upstream => UPSTREAM,
            Dialect::Fork => FORK,
        }
    }

    /// The dialect as revision 1 of the contract knew it, to verify a report of that time.
    pub(crate) fn in_first_revision(dialect: Option<Dialect>) -> Self {
        let now = Self::of(dialect);
        let actions = if now.is_stock { now.shapes.actions } else { FIRST_FORK_ACTIONS };
        let (settings, libraries, spaces) = (FIRST_SETTINGS, FIRST_LIBRARIES, SPACES);
        Self { shapes: Shapes { actions, settings, libraries, spaces, ..now.shapes }, ..now }
    }

    /// Those of every dialect, for a connection that has not said which it speaks.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Dialect::ALL.into_iter().map(Some).map(Self::of)
    }
}

/// A plugin packet with its JSON body.
pub(crate) fn plugin_packet(dialect: Option<Dialect>, name: &str, json: &[u8]) -> Vec<u8> {
    let prefix = dialect.unwrap_or_default().packet_prefix();
    [format!("{prefix}{name}:").into_bytes(), escape(json)].concat()
}
