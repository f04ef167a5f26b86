//! The device through its Rust API.

mod checkers;
mod debugging;
mod differential;
mod modules;
mod reverse;
mod rig;
