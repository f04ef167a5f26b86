//! The device through its Rust API.

mod attaching;
mod checkers;
mod debugging;
mod differential;
mod garbage;
mod happens_before;
mod modules;
mod reverse;
mod rig;
