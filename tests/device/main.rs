//! `lanewise cc` and `lanewise run`, as a user meets them.

mod examples;
mod faults;
mod folder;
mod library;
mod refusals;
mod running;
mod trace;
