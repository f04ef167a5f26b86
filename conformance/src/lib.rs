//! A black-box conformance harness for debug servers and their accelerator plugins.

pub mod contract;
pub mod lint;
pub mod outcome;
pub mod report;
pub mod rules;
pub mod traffic;
pub mod transcript;
pub mod wire;
pub mod yaml;
