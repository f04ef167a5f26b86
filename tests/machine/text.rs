//! What editors leave in a folder, and what people put in names.

use crate::support::{Folder, assert_has};

const SERVER: &str = "server: ['{lanewise}', gdbserver, '-', '--', '{program}']\nprofiles: [wire]";

fn scenario(id: &str, title: &str) -> String {
    let steps = "steps: [{send: qC, expect: OK}]";
    format!(
        "version: 1\nprofile: wire\nscenarios: [{{id: {id}, title: {title}, clauses: [WIRE-01], {steps}}}]"
    )
}

#[test]
fn hidden_files_are_passed_over_and_extensions_have_no_case() {
    let folder = Folder::empty();
    folder.write("m.yaml", format!("name: m\n{SERVER}\nscenarios: [own]\ngoldens: [own]"));
    folder.write("own/a.YAML", scenario("upper", "Upper"));
    folder.write("own/b.Yml", scenario("mixed", "Mixed"));
    folder
        .write("own/c.TRANSCRIPT", include_str!("../../golden/contract/gdb-handshake.transcript"));
    for name in ["own/._a.yaml", "own/._c.transcript"] {
        folder.write(name, b"\0\x05\x16\x07\xff Mac OS X");
    }
    folder.shell("ln -s user@machine.123 'own/.#a.yaml'").exits(0);
    let listed = folder.shell("$LW certify m.yaml --list").exits(0).stdout;
    for id in ["wire/own/upper ", "wire/own/mixed ", "wire/golden-c "] {
        assert_has(&listed, id);
    }
}

#[test]
fn control_characters_are_shown_escaped() {
    let odd = |word| format!(r#""{word}\e[2J\a\x9b\r\uFFFE\u202E\nforged""#);
    let shown = |word| format!(r"{word}\u001b[2J\u0007\u009b\u000d\ufffe\u202e");
    let folder = Folder::empty();
    let (name, reason) = (odd("name"), odd("reason"));
    let waivers = format!("waivers: [{{case: wire/own/waived, reason: {reason}}}]");
    folder.write("m.yaml", format!("name: {name}\n{SERVER}\nscenarios: [own]\n{waivers}"));
    folder.write("own/a.yaml", scenario("fails", &odd("title")));
    folder.write("own/b.yaml", scenario("waived", "Waived"));
    folder.write("bad.yaml", format!("{}: 1", odd("key")));

    let certify = "$LW certify m.yaml --only 'wire/own/*'";
    let terminal = folder.shell(&format!("{certify} --report out")).exits(1).stdout;
    let file = |name| String::from_utf8(folder.read(name)).unwrap();
    let (page, junit) = (file("out/report.html"), file("out/junit.xml"));
    roxmltree::Document::parse(&junit).unwrap();
    assert!(!terminal.contains("\nforged"), "{terminal}");
    let json = folder.shell(&format!("{certify} --format json")).exits(1).stdout;
    let run: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(run["name"], "name\x1b[2J\x07\u{9b}\r\u{fffe}\u{202e}\nforged");
    for (text, words) in [
        (terminal, &["name", "title", "reason"][..]),
        (page, &["name", "title", "reason"]),
        (junit, &["name", "reason"]),
        (json, &[]),
        (folder.shell("$LW verify out").exits(0).stdout, &[]),
        (folder.shell(&format!("{certify} --list")).exits(0).stdout, &["title"]),
        (folder.shell("$LW certify bad.yaml").exits(2).stderr, &["key"]),
    ] {
        assert!(!text.contains(['\x1b', '\x07', '\u{9b}', '\r', '\u{fffe}', '\u{202e}']), "{text}");
        words.iter().for_each(|word| assert_has(&text, &shown(word)));
    }
}

/// As PowerShell's `>` saves it.
#[test]
fn each_kind_of_file_may_be_utf_16() {
    let folder = Folder::empty();
    let save = |name: &str, text: &str| {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        folder.write(name, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    };
    save(
        "m.yaml",
        &format!(
            "name: Ácme\n{SERVER}\nscenarios: [own]\ngoldens: [own]\nenv: {{LANEWISE_PLUGINS: p.yaml}}"
        ),
    );
    save("p.yaml", "name: p\nhook: start\ncommand: [cat]\ntriple: riscv32-unknown-unknown-elf\n");
    save("own/a.yaml", &scenario("a", "Prüfung").replace("OK", "/QC.+/"));
    save("own/b.transcript", include_str!("../../golden/contract/gdb-handshake.transcript"));
    let said =
        folder.shell("$LW certify m.yaml -v --only '*/own/a' --only '*/golden-b'").exits(0).stdout;
    assert_has(&said, "PASSED wire/own/a: Prüfung");
    assert_has(&said, "Ácme: partial, since the run was filtered: 2 passed");
    assert_has(&folder.shell("$LW lint own/b.transcript").exits(0).stdout, "no breach");

    save("k.cu", "__global__ void k() {}");
    assert_has(&folder.shell("$LW cc k.cu").exits(2).stderr, "UTF-16");
}
