//! `certify` and the commands round it, as a vendor uses them.

mod commands;
mod endings;
mod files;
mod language;
mod limits;
mod mistakes;
mod reference;
mod selection;
mod support;
mod transports;
mod waivers;
