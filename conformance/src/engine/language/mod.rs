//! What a scenario's steps and expressions mean.

mod answers;
mod functions;
mod interpreter;
mod operators;

pub(crate) use functions::{function, functions};
pub(super) use interpreter::Interpreter;
