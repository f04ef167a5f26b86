//! `lanewise cc` and `lanewise run`, as a user meets them.

mod examples;
mod folder;
