//! Faults in a plugin's hooks and connection.

use serde_json::json;

use crate::fault::{CONTINUE, Fault, HIT, INITIALIZE, STOP, Side, device, host};
use crate::tap::Tap;
use crate::text::{find, plus};

pub(super) fn faults() -> Vec<Fault> {
    [hooks(), connection()].into_iter().flatten().collect()
}

fn hooks() -> Vec<Fault> {
    vec![
        host("plugins-are-not-announced", "PLUGIN-01").without("accelerator-plugins"),
        host("plugins-are-announced-only-once", "PLUGIN-01").on("qSupported", |it| {
            if it.has_seen("qSupported") {
                it.edit(";accelerator-plugins[+]", "");
            }
        }),
        host("dialects-are-mixed", "PLUGIN-02").edit("qSupported", "accelerator-plugins", "gpu-plugins"),
        host("initialising-is-refused", "PLUGIN-02").answer(INITIALIZE, "Eff"),
        host("initialising-moves-the-host", "PLUGIN-02").on(INITIALIZE, |it| _ = it.ask("s")),
        host("hit-gets-no-reply", "PLUGIN-03").mute(HIT),
        host("hit-moves-the-host", "PLUGIN-03").on(HIT, |it| {
            it.reply();
            it.ask("s");
        }),
        host("no-plugin-initialises", "PLUGIN-04").answer(INITIALIZE, "[]"),
        host("hook-is-misspelt", "PLUGIN-04").edit(INITIALIZE, "lw_debugger_hook", "lw_debuger_hook"),
        host("hook-is-in-another-library", "PLUGIN-04")
            .json(INITIALIZE, |all| all[0]["breakpoints"][0]["by_name"]["shlib"] = json!("libacme.so")),
        host("connection-key-is-misspelt", "PLUGIN-04").edit(HIT, "connect_info", "connection_info"),
        host("hook-is-inside-an-instruction", "PLUGIN-09").on(HIT, |it| {
            let inside = json!({"load_address": it.pc() + 2});
            let hook = json!({"identifier": 9, "by_address": inside, "symbol_names": []});
            it.edit_json(|reply| reply["actions"]["breakpoints"] = json!([hook]));
        }),
        host("hook-is-on-data", "PLUGIN-09").on(HIT, |it| {
            let address: Option<u64> = find(&it.request, "\"value\":([0-9]+)").and_then(|it| it.parse().ok());
            let hook = json!({"identifier": 9, "by_address": {"load_address": address}, "symbol_names": []});
            it.edit_json(|reply| reply["actions"]["breakpoints"] = json!([hook]));
        }),
        host("hooks-share-an-identifier", "PLUGIN-10").json(INITIALIZE, |all| {
            let other = json!({"identifier": 1, "by_name": {"function_name": "absent"}, "symbol_names": []});
            all[0]["breakpoints"].as_array_mut().unwrap().push(other);
        }),
        host("bad-hit-is-accepted", "PLUGIN-11").edit(HIT, "^E.*", r#"{"disable_bp":false,"auto_resume_native":true}]"#),
        host("any-plugin-name-is-accepted", "PLUGIN-11")
            .on(HIT, |it| it.rewrite("\"plugin_name\":\"[^\"]*", "\"plugin_name\":\"lanewise")),
        host("bad-hit-is-fatal", "PLUGIN-11").on(HIT, |it| {
            if it.reply().starts_with('E') {
                it.hang_up();
            }
        }),
        host("null-keys-are-refused", "PLUGIN-12").answer(r#"j\S*Hit:.*"(by_address|shlib)": ?null"#, "Eff"),
        host("keys-must-be-in-order", "PLUGIN-12").answer(r#"j\S*Hit:.*"symbol_values".*"plugin_name""#, "Eff"),
        host("unresolved-symbol-is-fatal", "PLUGIN-12").on(r#"j\S*Hit:.*"value": ?null"#, Tap::hang_up),
        host("plugin-changes-its-name", "PLUGIN-13").json(HIT, |reply| {
            let hook = json!({"identifier": 9, "by_name": {"function_name": "mark"}, "symbol_names": []});
            reply["actions"]["breakpoints"] = json!([hook]);
            reply["actions"]["plugin_name"] = json!("another");
        }),
        host("device-is-offered-in-another-name", "PLUGIN-23")
            .json(HIT, |reply| reply["actions"]["plugin_name"] = json!("another")),
        host("second-initialisation-is-fatal", "PLUGIN-21").on(INITIALIZE, |it| {
            if it.has_seen(INITIALIZE) {
                it.hang_up();
            }
        }),
        host("negative-address-is-refused", "PLUGIN-21").answer(r#"j\S*Hit:.*"load_address":-"#, "Eff"),
    ]
}

fn connection() -> Vec<Fault> {
    vec![
        host("nothing-listens-at-the-address", "PLUGIN-05").edit(
            HIT,
            "unix-connect://[^\"]*",
            "${0}-later",
        ),
        device("device-hangs-up-at-once", "PLUGIN-05").greeting(Tap::hang_up),
        device("device-waits-for-a-launch", "PLUGIN-06").answer("[?]", "E15"),
        device("device-arrives-exited", "PLUGIN-06").answer("[?]", "W00"),
        device("idle-device-has-no-thread", "PLUGIN-07").edit("qfThreadInfo", "^m[^,]*$", "l"),
        device("idle-device-has-no-thread-in-json", "PLUGIN-07").answer("jThreadsInfo", "[]"),
        device("device-stops-on-an-unlisted-thread", "PLUGIN-07").edit(
            "[?]",
            "^(T..thread:)",
            "${1}f",
        ),
        device("placeholder-has-no-registers", "PLUGIN-08").answer("[pg]", "E01"),
        device("placeholder-has-two-pcs", "PLUGIN-08")
            .on(STOP, |it| it.edit_with(";20:([0-9a-f]+)", |pc| plus(pc, 4))),
        device("device-registers-have-the-host-size", "PLUGIN-08").edit(
            "p",
            "^[0-9a-f]{8}$",
            "${0}00000000",
        ),
        host("platform-is-one-that-lldb-refuses", "PLUGIN-14").edit(
            HIT,
            "\"platform_name\":\"[^\"]*",
            "\"platform_name\":\"remote-gdb-server",
        ),
        host("triple-is-of-another-machine", "PLUGIN-14").edit(HIT, "riscv32-", "x86_64-"),
        device("running-device-blocks-the-host", "DEVICE-27")
            .on(CONTINUE, |it| it.alone(|it| _ = it.reply()))
            .and(Side::Host)
            .on("", |it| it.alone(|_| ()))
            .silent(),
        host("running-host-blocks-the-device", "PLUGIN-15")
            .on(CONTINUE, |it| it.alone(|it| _ = it.reply()))
            .and(Side::Device)
            .on("", |it| it.alone(|_| ()))
            .silent(),
        device("device-inherits-no-ack-mode", "PLUGIN-16")
            .seen_in("plugin/modes-are-separate")
            .greeting(|it| it.acknowledging = false),
        host("host-needs-its-plugins-initialised", "PLUGIN-18").on(CONTINUE, |it| {
            if !it.has_seen(INITIALIZE) {
                it.answer("X06");
            }
        }),
        host("program-dies-after-the-connection", "PLUGIN-18").edit(CONTINUE, "^W00", "X0b"),
        device("hanging-up-on-the-device-ends-the-server", "PLUGIN-19")
            .parting(|_| std::process::exit(1)),
        device("device-ignores-what-it-lacks", "PLUGIN-20")
            .writing(|_, wire| wire.replace("$#00", ""))
            .silent(),
        device("device-confirms-what-it-lacks", "ALWAYS-11")
            .seen_in("plugin/device-probes-are-answered")
            .edit("", "^$", "OK"),
    ]
}
