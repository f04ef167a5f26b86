//! The transcript module.
