//! The device through its Rust API.

mod debugging;
mod differential;
mod rig;
