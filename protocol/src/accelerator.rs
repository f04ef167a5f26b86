//! The JSON of the accelerator packets: one model, spelled in either [`Dialect`].

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::Dialect;

/// What a plugin asks the debugger to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actions {
    /// The plugin's name.
    pub plugin_name: String,
    /// A number that is never zero and never reused: the debugger drops repeats.
    pub identifier: u32,
    /// Breakpoints to set in the host.
    pub breakpoints: Vec<Breakpoint>,
    /// A device to connect to.
    pub connect_info: Option<ConnectInfo>,
}

/// A breakpoint in the host that reports to a plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breakpoint {
    /// The plugin's number for it.
    pub identifier: u32,
    /// Where it goes.
    pub location: Location,
    /// The symbols whose values come with each hit.
    pub symbol_names: Vec<String>,
}

/// A place in the host's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// The first instruction of a function.
    Function {
        /// Its full name.
        name: String,
        /// The file name of the module that holds it, or `None` for any.
        library: Option<String>,
    },
    /// A load address.
    Address(u64),
}

/// Where a device listens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectInfo {
    /// What the debugger dials.
    pub connect_url: String,
    /// The device's LLVM triple.
    pub triple: String,
    /// The device's program, on the debugger's machine.
    pub exe_path: Option<String>,
}

impl Actions {
    /// The object as `dialect` spells it.
    pub fn to_json(&self, dialect: Dialect) -> Value {
        let breakpoints: Value = self.breakpoints.iter().map(|it| it.to_json(dialect)).collect();
        let mut object = json!({
            "plugin_name": self.plugin_name,
            "session_name": self.plugin_name,
            "identifier": self.identifier,
            "breakpoints": breakpoints,
        });
        if let Some(connect_info) = &self.connect_info {
            object["connect_info"] = connect_info.to_json(dialect);
        }
        if dialect == Dialect::Fork {
            object["symbol_names"] = json!([]);
            for flag in [
                "wait_for_gpu_process_to_stop",
                "load_libraries",
                "resume_gpu_process",
                "wait_for_gpu_process_to_resume",
            ] {
                object[flag] = false.into();
            }
        }
        object
    }
}

impl Breakpoint {
    fn to_json(&self, dialect: Dialect) -> Value {
        let (by_name, by_address) = match dialect {
            Dialect::Upstream => ("by_name", "by_address"),
            Dialect::Fork => ("name_info", "addr_info"),
        };
        let (key, location) = match &self.location {
            Location::Function { name, library: None } => (by_name, json!({"function_name": name})),
            Location::Function { name, library } => {
                (by_name, json!({"function_name": name, "shlib": library}))
            }
            Location::Address(address) => (by_address, json!({"load_address": address})),
        };
        json!({"identifier": self.identifier, key: location, "symbol_names": self.symbol_names})
    }
}

impl ConnectInfo {
    fn to_json(&self, dialect: Dialect) -> Value {
        // LLDB 23 refuses every other platform for a device's triple.
        let mut object = json!({
            "connect_url": self.connect_url,
            "platform_name": "host",
            "triple": self.triple,
            "synchronous": true,
        });
        if let Some(path) = &self.exe_path {
            object["exe_path"] = json!(path);
        }
        if dialect == Dialect::Fork {
            object["copy_cpu_breakpoints_during_attaching"] = true.into();
            object["should_step_over_breakpoints_on_resume"] = true.into();
        }
        object
    }
}

/// The body of `…BreakpointHit`, which both dialects spell alike.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct HitRequest {
    /// The plugin that set the breakpoint.
    pub plugin_name: String,
    /// The breakpoint.
    pub breakpoint: HitBreakpoint,
    /// The symbols that it asked for.
    pub symbol_values: Vec<SymbolValue>,
}

/// The part of an echoed [`Breakpoint`] that a server needs.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct HitBreakpoint {
    /// The plugin's number for it.
    pub identifier: i64,
    /// The symbols that it asked for.
    pub symbol_names: Vec<String>,
}

/// A host symbol.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct SymbolValue {
    /// Its name.
    pub name: String,
    /// Its address, if the debugger found it.
    #[serde(default, deserialize_with = "address")]
    pub value: Option<u64>,
}

/// LLDB writes an address of 2^63 or more as a negative number.
fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let Some(number) = Option::<serde_json::Number>::deserialize(deserializer)? else {
        return Ok(None);
    };
    let address = number.as_u64().or(number.as_i64().map(i64::cast_unsigned));
    address.map(Some).ok_or_else(|| serde::de::Error::custom("an address must be an integer"))
}

/// The reply to `…BreakpointHit`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HitReply {
    /// Whether the breakpoint is turned off.
    pub disable_bp: bool,
    /// Whether the host goes on by itself.
    pub auto_resume_native: bool,
    /// What the debugger does first.
    pub actions: Actions,
}

impl HitReply {
    /// The object as `dialect` spells it.
    pub fn to_json(&self, dialect: Dialect) -> Value {
        json!({
            "disable_bp": self.disable_bp,
            "auto_resume_native": self.auto_resume_native,
            "actions": self.actions.to_json(dialect),
        })
    }
}

/// The body of the fork's `jGPUPluginSymbols`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct SymbolsRequest {
    /// The plugin that is told.
    pub plugin_name: String,
    /// The symbols that the debugger has found.
    pub symbol_values: Vec<SymbolValue>,
}

/// The body of `…GetDynamicLoaderLibraryInfo`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct LibraryQuery {
    /// The plugin, which matters only on the host's connection.
    pub plugin_name: String,
    /// Whether everything is wanted, or only what changed since the last query.
    pub full: bool,
}

/// One entry of the reply to a [`LibraryQuery`].
pub fn library_info(pathname: &str, load: bool, slide: u64) -> Value {
    json!({"pathname": pathname, "load": load, "load_address": slide, "loaded_sections": []})
}

/// The reply to `jLLDBSettings` that sends library queries to the device's own connection.
pub fn settings(dialect: Dialect, plugin_name: &str) -> Value {
    match dialect {
        Dialect::Upstream => json!({
            "dyld_plugin_name": "accelerator-gdb-remote",
            "accelerator_plugin_name": plugin_name,
            "send_dyld_packet_to_accelerator": true,
        }),
        Dialect::Fork => json!({
            "dyld_plugin_name": "gdb-remote-gpu",
            "gpu_plugin_name": plugin_name,
            "send_dyld_packet_to_gpu": true,
        }),
    }
}

/// One entry of the reply to `jAddressSpacesInfo`.
pub fn address_space(dialect: Dialect, name: &str, id: u64, per_thread: bool) -> Value {
    let mut object = json!({"name": name, "space_id": id, "is_thread_specific": per_thread});
    if dialect == Dialect::Fork {
        // Older revisions of the fork read the number from this key.
        object["value"] = id.into();
    }
    object
}
