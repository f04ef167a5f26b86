//! The device through its Rust API.

mod checkers;
mod debugging;
mod differential;
mod garbage;
mod modules;
mod reverse;
mod rig;
