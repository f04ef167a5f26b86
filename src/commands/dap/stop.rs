//! Makes one stop of lldb-dap's `stopped` events, which are one for each thread that has a reason.

use serde_json::{Value, json};

use super::adapter::Adapter;
use super::wire::{Result, Side, text};

/// The one thread of a device that runs no kernel. The editor is not shown it.
pub(super) const IDLE_THREAD: u64 = 1;

/// How LLDB describes an interrupt. One that comes as it deals with a new library shows as that stop, or the step off it.
const HALTS: [&str; 3] = ["signal SIGSTOP", "shared-library-event", "trace"];

pub(super) struct Stop {
    pub(super) side: Side,
    /// The body of the `stopped` event, with that side's own numbers.
    pub(super) event: Value,
    /// The answer to `exceptionInfo`, for a fault or a finding.
    pub(super) exception: Option<Value>,
    /// Whether the side was only interrupted, or is a device that wants the conditions in a new module.
    pub(super) is_internal: bool,
}

impl Stop {
    pub(super) fn of_host(events: Vec<Value>) -> Self {
        let is_halt = |event: &Value| {
            event["reason"] == "pause" || HALTS.contains(&text(&event["description"]))
        };
        let event = events
            .into_iter()
            .min_by_key(|event| (is_halt(event), event["preserveFocusHint"] == true));
        let event = event.unwrap_or_default();
        Self { side: Side::Host, is_internal: is_halt(&event), event, exception: None }
    }

    pub(super) fn of_device(adapter: &mut Adapter, events: Vec<Value>) -> Result<Self> {
        let stop = adapter.call("stop", json!({}))?;
        let own = events.into_iter().find(|event| event["threadId"] == stop["thread"]);
        let mut event =
            own.unwrap_or_else(|| json!({"reason": "step", "threadId": stop["thread"]}));
        let (description, report) = (text(&stop["description"]), text(&stop["report"]));
        if stop["isExplained"] == true {
            // LLDB calls every stop that comes with a sentence an exception.
            let reason = if report.is_empty() { "step" } else { "exception" };
            event =
                json!({"reason": reason, "threadId": stop["thread"], "description": description});
        } else if event["reason"] == "breakpoint" {
            event["description"] = format!("breakpoint in {}", text(&stop["lanes"])).into();
        }
        let exception = (!report.is_empty()).then(|| {
            (event["text"], event["description"]) = (description.into(), report.into());
            json!({"exceptionId": report, "description": description, "breakMode": "always"})
        });
        Ok(Self { side: Side::Device, event, is_internal: stop["isInternal"] == true, exception })
    }

    pub(super) fn is_of_idle_device(&self) -> bool {
        self.side == Side::Device && self.event["threadId"] == IDLE_THREAD
    }
}
