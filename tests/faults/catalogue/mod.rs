//! Every fault, by subject. Each test is named after its module and its fault.

mod always;
mod clients;
mod control;
mod device;
mod keys;
mod lanes;
mod loader;
mod memory;
mod plugin;
mod shipped;
mod spaces;
mod wire;

use serde_json::Value as Json;

use crate::fault::Fault;

pub(crate) fn faults() -> impl Iterator<Item = Fault> {
    let groups = [
        ("shipped", shipped::faults()),
        ("always", always::faults()),
        ("keys", keys::faults()),
        ("wire", wire::faults()),
        ("memory", memory::faults()),
        ("control", control::faults()),
        ("clients", clients::faults()),
        ("plugin", plugin::faults()),
        ("device", device::faults()),
        ("lanes", lanes::faults()),
        ("loader", loader::faults()),
        ("spaces", spaces::faults()),
    ];
    groups.into_iter().flat_map(|(group, faults)| faults.into_iter().map(move |it| it.under(group)))
}

/// Changes each item of a JSON array.
fn each(array: &mut Json, change: impl FnMut(&mut Json)) {
    array.as_array_mut().into_iter().flatten().for_each(change);
}
