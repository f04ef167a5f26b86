//! `certify` and the commands round it, as a vendor uses them.

mod client;
mod commands;
mod endings;
mod files;
mod floor;
mod language;
mod limits;
mod mistakes;
mod reference;
mod selection;
mod support;
mod transports;
mod waivers;
