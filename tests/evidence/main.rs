//! Rules, transcripts, packet logs and reports.

mod format;
mod lint;
mod peers;
mod rules;
mod support;
