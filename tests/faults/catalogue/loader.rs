//! Faults in announcing and listing code objects.

use serde_json::{Value as Json, json};

use super::each;
use crate::fault::{CONTINUE, Fault, LIBRARY_INFO, STOP, device};
use crate::tap::Tap;

const XML: &str = "qXfer:libraries:";

pub(super) fn faults() -> Vec<Fault> {
    [announcements(), lists()].into_iter().flatten().collect()
}

fn announcements() -> Vec<Fault> {
    vec![
        device("load-stop-lacks-the-library-key", "LOADER-01").edit(STOP, "library:;", ""),
        device("load-stop-lacks-its-reason", "LOADER-01").edit(STOP, "reason:dyld;", ""),
        device("only-the-first-load-is-announced", "LOADER-01").on(CONTINUE, |it| {
            pass_over_stops(it, |before, after| before > 0 && after > before);
        }),
        device("unload-is-not-announced", "LOADER-07").on(CONTINUE, |it| {
            pass_over_stops(it, |before, after| after < before);
        }),
        device("load-stop-has-a-signal", "LOADER-09").edit(CONTINUE, "^T00(.*library:)", "T05$1"),
        device("load-stop-has-a-description", "LOADER-09").edit(CONTINUE, "reason:dyld;", "${0}description:6c6f6164;"),
        device("no-loader-is-offered", "LOADER-03").without("qXfer:libraries:read").without("lldb-settings"),
        device("host-route-names-no-plugin", "LOADER-03").json("jLLDBSettings", |settings| {
            *settings = json!({"dyld_plugin_name": settings["dyld_plugin_name"], "send_dyld_packet_to_accelerator": false});
        }),
        device("only-the-new-loader-is-offered", "LOADER-04").without("qXfer:libraries:read"),
        device("load-clears-every-breakpoint", "LOADER-10").on(CONTINUE, |it| {
            if it.reply().contains("library:") {
                it.traps('0').iter().for_each(|place| _ = it.ask(&format!("z0,{place}")));
            }
        }),
        device("removal-in-unloaded-code-is-fatal", "LOADER-10").on("z0", |it| {
            if it.ask(&format!("m{:x},4", it.range().0)).starts_with('E') {
                it.hang_up();
            }
        }),
    ]
}

/// Resumes by itself from a library stop, if `hides` says so from the counts of libraries.
fn pass_over_stops(it: &mut Tap, hides: fn(usize, usize) -> bool) {
    let count = |it: &mut Tap| it.ask("qXfer:libraries:read::0,ffff").matches("<library ").count();
    let mut before = count(it);
    while it.reply().contains("library:") {
        let after = count(it);
        if !hides(std::mem::replace(&mut before, after), after) {
            break;
        }
        let next = it.ask("vCont;c");
        it.answer(next);
    }
}

fn lists() -> Vec<Fault> {
    let entries = |name, clause, change: fn(&mut Json)| {
        device(name, clause)
            .json(LIBRARY_INFO, move |reply| each(&mut reply["library_infos"], change))
    };
    vec![
        device("xml-lists-each-object-twice", "LOADER-02")
            .on(XML, |it| it.edit_document("<library .*</library>", "$0$0")),
        device("xml-lists-only-one-object", "LOADER-02")
            .on(XML, |it| it.edit_document("<library .*(<library )", "$1")),
        device("xml-is-empty-when-read-again", "LOADER-02").on(XML, |it| {
            if it.history.last().is_some_and(|last| last.0.starts_with(XML)) {
                it.edit_document("<library .*</library>", "");
            }
        }),
        device("xml-keeps-unloaded-objects", "LOADER-07").on(XML, |it| {
            let longest = it.earlier(XML).map(|it| it.1.clone()).max_by_key(String::len);
            it.map(|list| longest.filter(|it| it.len() > list.len()).unwrap_or(list.into()));
        }),
        device("xml-address-skips-the-header", "LOADER-05")
            .on(XML, |it| it.edit_document("000\"", "040\"")),
        device("xml-address-lacks-its-prefix", "LOADER-05")
            .on(XML, |it| it.edit_document("address=\"0x", "address=\"")),
        device("xml-entry-has-no-address", "LOADER-05")
            .on(XML, |it| it.edit_document("<section [^>]*>", "")),
        entries("slide-is-four-bytes-off", "LOADER-05", |entry| {
            entry["load_address"] = json!(entry["load_address"].as_u64().map(|it| it + 4));
        }),
        entries("slide-is-missing", "LOADER-05", |entry| entry["load_address"] = Json::Null),
        entries("path-leads-nowhere", "LOADER-06", |entry| {
            entry["pathname"] = json!(entry["pathname"].as_str().map(|it| format!("/absent{it}")));
        }),
        entries("unload-is-called-a-load", "LOADER-08", |entry| entry["load"] = json!(true)),
        entries("unload-has-another-name", "LOADER-08", |entry| {
            if entry["load"] == false {
                entry["pathname"] = json!("module");
            }
        }),
        device("changes-lack-unloads", "LOADER-08").json(LIBRARY_INFO, |reply| {
            reply["library_infos"].as_array_mut().unwrap().retain(|it| it["load"] == true);
        }),
        device("changes-are-always-empty", "LOADER-08")
            .answer("j.*LibraryInfo:.*false", r#"{"library_infos":[]}]"#),
        device("bad-request-gets-a-list", "LOADER-11").edit(
            LIBRARY_INFO,
            "^E.*",
            r#"{"library_infos":[]}]"#,
        ),
        device("empty-plugin-name-is-refused", "LOADER-11")
            .answer(r#"j.*LibraryInfo:.*"plugin_name": ?"""#, "Eff"),
        device("settings-flag-is-a-number", "ALWAYS-25")
            .edit("jLLDBSettings", ":true", ":1")
            .seen_in("LOADER-03"),
    ]
}
