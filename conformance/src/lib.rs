//! A black-box conformance harness for debug servers and their accelerator plugins.

pub mod report;
pub mod rules;
pub mod traffic;
pub mod transcript;
