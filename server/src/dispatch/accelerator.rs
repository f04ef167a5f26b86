//! The accelerator packets. They work whether or not the client offered anything in `qSupported`.

use lanewise_protocol::request::Accelerator;
use lanewise_protocol::{Reply, accelerator};
use serde_json::json;

use super::{Dispatcher, Outcome, Refusal, Side};

impl Dispatcher<'_> {
    pub(super) fn accelerator(&mut self, request: Accelerator) -> Outcome<Reply> {
        let ours = self.dialect;
        let body = match (request, &mut self.side) {
            (Accelerator::Initialize(dialect), Side::Host(side)) if dialect == ours => {
                side.plugins.initialize().iter().map(|actions| actions.to_json(ours)).collect()
            }
            (Accelerator::Hit(dialect, hit), Side::Host(side)) if dialect == ours => {
                let host = side.process.as_deref_mut().ok_or(Refusal::NoProcess)?;
                side.plugins.hit(hit, host).map_err(Refusal::Plugin)?.to_json(ours)
            }
            (Accelerator::Libraries(dialect, query), Side::Host(side)) if dialect == ours => {
                json!({"library_infos": side.plugins.libraries(&query).map_err(Refusal::Plugin)?})
            }
            (Accelerator::Libraries(dialect, query), Side::Device(side)) if dialect == ours => {
                side.note_libraries();
                json!({"library_infos": side.tether.libraries().report(query.full)})
            }
            (Accelerator::Settings, Side::Device(side)) => {
                side.debugged().and_then(|it| it.libraries()).ok_or(Refusal::Unsupported)?;
                accelerator::settings(ours, side.tether.plugin())
            }
            _ => return Err(Refusal::Unsupported),
        };
        Ok(Reply::json(&body))
    }
}
