//! A black-box conformance harness for debug servers and their accelerator plugins.

pub mod contract;
mod engine;
mod image;
pub mod launch;
pub mod lint;
pub mod manifest;
pub mod outcome;
pub mod report;
pub mod rules;
pub mod runner;
pub mod scenario;
pub mod traffic;
pub mod transcript;
pub mod wire;
pub mod yaml;
