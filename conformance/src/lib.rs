//! A black-box conformance harness for debug servers and their accelerator plugins.

#[cfg(not(target_os = "linux"))]
compile_error!(
    "Lanewise runs on Linux only. Elsewhere, run it in a Linux container or virtual machine."
);

pub mod contract;
mod dialect;
mod engine;
mod folder;
pub mod head;
mod image;
pub mod launch;
mod lines;
pub mod lint;
pub mod lldb;
pub mod manifest;
pub mod outcome;
mod released;
pub mod report;
pub mod rules;
pub mod runner;
pub mod scenario;
mod shape;
mod stop;
pub mod text;
pub mod traffic;
pub mod transcript;
pub mod wire;
pub mod yaml;
