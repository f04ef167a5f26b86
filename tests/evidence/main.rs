//! Rules, transcripts, packet logs and reports.

mod clients;
mod format;
mod lint;
mod pastes;
mod peers;
mod replay;
mod report;
mod rules;
mod support;
