//! The dispatcher: one connection, one [`Target`], and a handler file for each family of packets.
//!
//! The host and each device have a dispatcher of their own. Every request gets exactly one reply,
//! which for a resume is the stop reply, and nothing is sent unasked.
//!
//! `run` is the event loop, and routes each request to its family's `answer`. A handler is given only the state that it
//! needs: the `client`'s preferences, and the process or the whole `debuggee`.

mod client;
mod control;
mod debuggee;
mod extensions;
mod handshake;
mod launch;
mod memory;
mod refusal;
mod registers;
mod run;
mod snapshot;
mod stop_reply;
mod summary;
mod target;
mod threads;
mod transfer;
mod traps;

pub(crate) use refusal::{Outcome, Refusal};
pub(crate) use run::serve;
pub(crate) use target::{Architecture, Target, Wakeup};
