//! The flags by which the fork's actions keep the host stopped until the device has caught up.

use serde_json::Value as Json;

use crate::engine::connections::Connection;

#[derive(Clone, Copy)]
pub(super) struct Hold {
    /// The device's stop that the host waits for.
    stop_id: u64,
    /// Whether it also waits for the device to be resumed from that stop.
    until_resumed: bool,
}

impl Hold {
    pub(super) fn asked_by(actions: &Json) -> Option<Self> {
        let until_resumed = actions["wait_for_gpu_process_to_resume"] == true;
        let waits = until_resumed || actions["wait_for_gpu_process_to_stop"] == true;
        actions["stop_id"].as_u64().filter(|_| waits).map(|stop_id| Self { stop_id, until_resumed })
    }

    /// The number of the device's latest stop. A device that numbers none is never waited for.
    fn latest(device: &Connection) -> u64 {
        let key = device.stop.as_ref().and_then(|it| it.key("stop_id")?.parse().ok());
        key.filter(|_| !device.gone).unwrap_or(u64::MAX)
    }

    pub(super) fn has_stopped(self, device: &Connection) -> bool {
        Self::latest(device) >= self.stop_id
    }

    pub(super) fn is_over(self, device: &Connection) -> bool {
        let has_resumed = device.running || Self::latest(device) > self.stop_id;
        self.has_stopped(device) && (has_resumed || !self.until_resumed)
    }
}
