//! Habits of the vendors' plugins, and shapes of their devices, each added alone to the reference.
//! None is a fault. `tests/vendors` has each plugin's habits together, and real code objects.

use std::fs;
use std::sync::LazyLock;

use lanewise_conformance::outcome::Status;
use serde_json::{Value as Json, json};

use crate::certify::Setup;
use crate::fault::{CONTINUE, Fault, HIT, INITIALIZE, RESUME, STOP, Side, device, host};
use crate::tap::Tap;
use crate::text::{escaped, find, regex, unescaped};

const PLUGIN_PACKETS: &str = "jGPUPlugin(Initialize|BreakpointHit)";
const LIFE: &str = "plugin/{activates,whole-life}";
const HITS: &str = "device/breakpoint-{at-function,in-loop}";

pub(crate) struct Habit {
    pub(crate) server: Fault,
    /// A pattern that some transcript matches only if the habit came into play.
    witness: &'static str,
}

pub(crate) static HABITS: LazyLock<Vec<Habit>> = LazyLock::new(|| {
    let habits = [habits(), devices()].into_iter().flatten();
    habits.map(|(server, witness)| Habit { server: server.under("habits"), witness }).collect()
});

impl Habit {
    pub(crate) fn is_accepted(&self) {
        let setup = Setup::new(&self.server);
        let cases = self.server.cases.expect("a habit names its cases");
        let outcome = setup.certify(&["--only", cases, "--timeout=60", "--report=report"]);
        let cases = &outcome.run.cases;
        assert_eq!(outcome.run.count(Status::Passed), cases.len(), "{outcome}");
        assert!(cases.iter().any(|it| it.applies), "{outcome}");

        let report = setup.folder.path().join("report");
        let transcripts = fs::read_dir(report.join("transcripts")).unwrap();
        let files = transcripts.map(|it| it.unwrap().path()).chain([report.join("report.json")]);
        let mut evidence = files.map(|it| fs::read_to_string(it).unwrap());
        assert!(evidence.any(|it| regex(self.witness).is_match(&it)), "no {}", self.witness);
    }
}

fn fork(name: &str) -> Fault {
    host(name, "").in_fork_dialect()
}

fn habits() -> Vec<(Fault, &'static str)> {
    vec![
        (
            fork("actions-lack-symbol-names").seen_in(LIFE).json(PLUGIN_PACKETS, |reply| {
                let actions = actions_in(reply);
                actions.remove("symbol_names").expect("the reference has the key");
                actions.insert("session_name".into(), "nameless".into());
            }),
            "nameless",
        ),
        (
            device("stops-have-a-reason-and-no-signal", "")
                .seen_in("device/{breakpoint-at-function,step*}")
                .edit(STOP, "^T05(.*reason:(breakpoint|trace))", "T00$1"),
            r"T00[^\n]*reason:trace",
        ),
        (
            fork("actions-ride-on-any-stop").seen_in("process/{breakpoint,step,signal}*").on(
                RESUME,
                |it| {
                    let idle = idle_actions(1000 + it.earlier(RESUME).count());
                    it.edit("^T.*", &format!("${{0}}{}", stop_key(&idle)));
                },
            ),
            r"T05[^\n]*gpu-actions:",
        ),
        (
            fork("actions-come-once-with-the-first-stop")
                .seen_in("{plugin/{activates,whole-life},wire/golden/*,wire/lldb-opening}")
                .on("[?]", |it| {
                    if !it.has_seen("[?]") {
                        let all = unescaped(&it.ask("jGPUPluginInitialize"));
                        let key = stop_key(&serde_json::from_str::<Json>(&all).unwrap()[0]);
                        it.reply().push_str(&key);
                    }
                })
                .on(INITIALIZE, |it| it.answer(escaped(&json!([idle_actions(1000)]).to_string()))),
            "gpu-actions:",
        ),
        (
            fork("spaces-have-the-older-form")
                .seen_in("spaces/{listed,private-by-lane,shared-by-block,global-is-the-variable}")
                .and(Side::Device)
                .edit("jAddressSpacesInfo", "space_id", "value")
                .answer("[mx].*;address_space:", "E01")
                .on("qMemRead:", |it| {
                    let read = r"^qMemRead:addr:(\w+);space:(\w+);length:(\w+);";
                    it.rewrite(read, "m$1,$3;address_space:$2;");
                    it.rewrite("tid:", "thread:");
                }),
            "qMemRead:",
        ),
        (
            fork("json-comes-before-a-stop")
                .seen_in(HITS)
                .and(Side::Device)
                .on(CONTINUE, |it| _ = it.send(&escaped(r#"JSON-async:{"type":"monitor"}"#))),
            "JSON-async:",
        ),
        (
            fork("a-hit-needs-its-locator").seen_in("plugin/hit*").on(HIT, |it| {
                let is_located = find(&it.request, r#""(name|addr)_info":\{"#).is_some();
                if !is_located {
                    it.answer("E.no locator");
                }
            }),
            "E.no locator",
        ),
        (
            fork("the-plugin-steps-off-breakpoints")
                .seen_in("device/{breakpoint-in-loop,continue-on-breakpoint}")
                .edit(HIT, r#"(should_step_over_breakpoints_on_resume":)true"#, "${1}false")
                .and(Side::Device)
                .on(CONTINUE, Tap::step_over_trap),
            "steps off a breakpoint itself",
        ),
        (
            fork("hooks-name-the-program")
                .seen_in(LIFE)
                .declaring("program_name", json!("a.out"))
                .json(INITIALIZE, |all| {
                    all[0]["breakpoints"][0]["name_info"]["shlib"] = json!("a.out");
                }),
            r#""shlib":"a.out""#,
        ),
        (
            fork("the-plugin-waits-for-symbols")
                .seen_in(LIFE)
                .on(INITIALIZE, |it| {
                    it.note = unescaped(it.reply());
                    let mut waiting = idle_actions(1000);
                    waiting["symbol_names"] = json!(["main"]);
                    it.answer(escaped(&json!([waiting]).to_string()));
                })
                .on("jGPUPluginSymbols", |it| {
                    let all: Json = serde_json::from_str(&it.note).unwrap();
                    it.answer(escaped(&json!({"actions": all[0]}).to_string()));
                }),
            "jGPUPluginSymbols",
        ),
        (
            fork("high-addresses-are-unsigned")
                .seen_in("plugin/hit-with-{nulls,negative-address}")
                .answer(r#"jGPUPluginBreakpointHit.*"load_address":-"#, "E01"),
            "writes no negative address",
        ),
    ]
}

fn devices() -> Vec<(Fault, &'static str)> {
    vec![
        (
            device("a-private-address-differs-by-lane", "")
                .seen_in("spaces/private-by-{lane,warp}")
                // Only the lane's own flat pointer is an address in that space.
                .answer("[mx][0-9a-f]{1,7},.*;address_space:3;", "E01")
                .on("[mx].*;address_space:3;", |it| it.rewrite("address_space:3;", "")),
            "m[0-9a-f]{8},4;address_space:3",
        ),
        (
            device("the-global-space-is-flat", "")
                .seen_in("spaces/{private-by-lane,shared-by-block,global-for-all}")
                .json("jAddressSpacesInfo", |spaces| {
                    let flat = json!({"name": "flat", "space_id": 9, "is_thread_specific": false});
                    spaces.as_array_mut().unwrap().insert(0, flat);
                })
                .on("[mx].*;address_space:9;", |it| it.rewrite(";address_space:9;", "")),
            r#""flat""#,
        ),
    ]
}

/// The actions in the reply to an initialisation or a hit.
fn actions_in(reply: &mut Json) -> &mut serde_json::Map<String, Json> {
    let pointer = if reply.is_array() { "/0" } else { "/actions" };
    reply.pointer_mut(pointer).and_then(Json::as_object_mut).expect("a reply has actions")
}

/// Actions that ask for nothing.
fn idle_actions(identifier: usize) -> Json {
    json!({
        "plugin_name": "lanewise", "session_name": "", "identifier": identifier, "breakpoints": [],
        "symbol_names": [], "load_libraries": false, "resume_gpu_process": false,
        "wait_for_gpu_process_to_stop": false, "wait_for_gpu_process_to_resume": false,
    })
}

fn stop_key(actions: &Json) -> String {
    format!("gpu-actions:{};", hex::encode(actions.to_string()))
}
