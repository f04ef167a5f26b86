//! The harness against the plugins and devices that vendors have, as far as they can be had without hardware.

mod code_objects;
mod plugins;
mod stubs;
mod support;
