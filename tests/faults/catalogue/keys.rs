//! Each key that a client's parser requires, left out and given the wrong type.

use serde_json::{Value as Json, json};

use crate::fault::{Fault, HIT, INITIALIZE, LIBRARY_INFO, device, host};

/// An object in a reply, and the keys that it must have.
struct Object {
    name: &'static str,
    connection: fn(String, &'static str) -> Fault,
    request: &'static str,
    pointer: &'static str,
    keys: &'static [&'static str],
    clause: &'static str,
    cases: &'static str,
}

const ACTIVATION: &str = "plugin/activates";

fn fork_host(name: String, clause: &'static str) -> Fault {
    host(name, clause).in_fork_dialect()
}

fn fork_device(name: String, clause: &'static str) -> Fault {
    device(name, clause).in_fork_dialect()
}

const ACTIONS: Object = Object {
    name: "actions",
    connection: host,
    request: INITIALIZE,
    pointer: "/0",
    keys: &["plugin_name", "session_name", "identifier", "breakpoints"],
    clause: "ALWAYS-20",
    cases: ACTIVATION,
};

const OBJECTS: [Object; 12] = [
    ACTIONS,
    Object {
        name: "hook",
        pointer: "/0/breakpoints/0",
        keys: &["identifier", "by_name", "symbol_names"],
        ..ACTIONS
    },
    Object {
        name: "locator",
        pointer: "/0/breakpoints/0/by_name",
        keys: &["function_name"],
        ..ACTIONS
    },
    Object {
        name: "connection",
        request: HIT,
        pointer: "/actions/connect_info",
        keys: &["connect_url", "platform_name", "triple", "synchronous"],
        ..ACTIONS
    },
    Object {
        name: "hit",
        request: HIT,
        pointer: "",
        keys: &["disable_bp", "auto_resume_native"],
        clause: "ALWAYS-21",
        ..ACTIONS
    },
    Object {
        name: "fork-actions",
        connection: fork_host,
        keys: &[
            "load_libraries",
            "resume_gpu_process",
            "wait_for_gpu_process_to_stop",
            "wait_for_gpu_process_to_resume",
        ],
        ..ACTIONS
    },
    Object {
        name: "fork-connection",
        connection: fork_host,
        request: HIT,
        pointer: "/actions/connect_info",
        keys: &["copy_cpu_breakpoints_during_attaching"],
        ..ACTIONS
    },
    Object {
        name: "library",
        connection: device,
        request: LIBRARY_INFO,
        pointer: "/library_infos/0",
        keys: &["pathname", "load"],
        clause: "ALWAYS-25",
        cases: "LOADER-02",
    },
    Object {
        name: "fork-library",
        connection: fork_device,
        request: LIBRARY_INFO,
        pointer: "/library_infos/0",
        keys: &["loaded_sections"],
        clause: "ALWAYS-25",
        cases: "LOADER-02",
    },
    Object {
        name: "fork-settings",
        connection: fork_device,
        request: "jLLDBSettings",
        pointer: "",
        keys: &["dyld_plugin_name", "gpu_plugin_name", "send_dyld_packet_to_gpu"],
        clause: "ALWAYS-25",
        cases: "loader/settings",
    },
    Object {
        name: "space",
        connection: device,
        request: "jAddressSpacesInfo",
        pointer: "/0",
        keys: &["name", "space_id", "is_thread_specific"],
        clause: "ALWAYS-27",
        cases: "plugin/device-probes-are-answered",
    },
    Object {
        name: "thread",
        connection: device,
        request: "jThreadsInfo",
        pointer: "/0",
        keys: &["tid"],
        clause: "ALWAYS-15",
        cases: "plugin/device-opening",
    },
];

type Spoil = fn(&mut serde_json::Map<String, Json>, &str);

pub(super) fn faults() -> Vec<Fault> {
    let ways: [(&str, Spoil); 2] = [
        ("is-missing", |object, key| _ = object.remove(key)),
        ("has-another-type", |object, key| object[key] = mistyped(&object[key])),
    ];
    let mut faults = Vec::new();
    for Object { name, connection, request, pointer, keys, clause, cases } in OBJECTS {
        for (key, (how, spoil)) in keys.iter().flat_map(|key| ways.map(|way| (key, way))) {
            let fault = connection(format!("{name}-{key}-{how}"), clause).seen_in(cases);
            faults.push(fault.json(request, move |reply| {
                if let Some(Json::Object(object)) = reply.pointer_mut(pointer) {
                    spoil(object, key);
                }
            }));
        }
    }
    let null_sections = device("library-loaded_sections-is-null", "ALWAYS-25").seen_in("LOADER-02");
    faults.push(null_sections.json(LIBRARY_INFO, |reply| {
        if let Some(library) = reply.pointer_mut("/library_infos/0") {
            library["loaded_sections"] = Json::Null;
        }
    }));
    faults
}

/// The slip that is likeliest for each type.
fn mistyped(value: &Json) -> Json {
    match value {
        Json::Bool(flag) => json!(u8::from(*flag)),
        Json::Number(number) => json!(number.to_string()),
        Json::Object(_) => json!([value]),
        _ => Json::Null,
    }
}
