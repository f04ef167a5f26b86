//! The two spellings of the accelerator protocol.

use serde::{Deserialize, Serialize};

/// A spelling of the accelerator packets and of their JSON keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// `jAcceleratorPlugin…`, which LLDB speaks from release 23.
    #[default]
    Upstream,
    /// `jGPUPlugin…`, which the vendors' fork of LLDB speaks.
    Fork,
}

impl Dialect {
    /// Every dialect.
    pub const ALL: [Self; 2] = [Self::Upstream, Self::Fork];

    /// The `qSupported` feature that announces this dialect.
    pub fn feature(self) -> &'static str {
        match self {
            Self::Upstream => "accelerator-plugins+",
            Self::Fork => "gpu-plugins+",
        }
    }

    /// What the name of each plugin packet starts with.
    pub fn packet_prefix(self) -> &'static str {
        match self {
            Self::Upstream => "jAcceleratorPlugin",
            Self::Fork => "jGPUPlugin",
        }
    }

    /// The stop-reply key that carries actions.
    pub fn stop_actions_key(self) -> &'static str {
        match self {
            Self::Upstream => "accelerator-actions",
            Self::Fork => "gpu-actions",
        }
    }

    /// The dialect that a `qSupported` reply announces, if any.
    pub fn announced_in(features: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dialect| features.split(';').any(|it| it == dialect.feature()))
    }
}
