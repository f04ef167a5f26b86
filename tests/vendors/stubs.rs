//! Real stubs of microcontrollers, run by the manifests in `examples/stubs/`. docs/stubs.md explains what they fail.

use lanewise_conformance::outcome::Run;
use lanewise_testkit::tool;
use serde_json::json;

use crate::support::{Folder, LANEWISE, assert_causes};

fn folder() -> Folder {
    let folder = Folder::new();
    folder.run(tool("cp"), "-r @examples/stubs/. .");
    folder
}

/// Certifies a stub that listens on every interface, in a network that has only loopback.
fn certify_apart(folder: &Folder, manifest: &str, options: &str) -> Run {
    let mut unshare = folder.command(tool("unshare"));
    unshare.args([
        "-rn",
        "sh",
        "-c",
        r#"ip link set lo up && exec "$@""#,
        "-",
        LANEWISE,
        "certify",
        manifest,
    ]);
    folder.certify_with(&mut unshare, options)
}

fn passed(run: &Run, profile: &str) -> usize {
    run.cases.iter().filter(|it| it.profile.name() == profile && it.label() == "passed").count()
}

#[test]
fn qemu_runs_the_kit_in_plain_c() {
    let folder = folder();
    let flags = "-g --target=riscv32-unknown-elf -march=rv32ima -mno-relax -nostdlib -fuse-ld=lld";
    let strict = "-std=c99 -pedantic -Wall -Wextra -Werror -Wl,-N,-Ttext=0x80000000";
    folder.run(
        tool("clang"),
        &format!("{flags} {strict} riscv-start.S kit/firmware.c -o kit/kernels.elf"),
    );
    let result = folder.certify_with(
        folder.command(LANEWISE).args(["certify", "qemu-system.yaml"]),
        "--profile=stub,device --jobs=8",
    );
    assert_causes(&result, &["DEVICE-14", "DEVICE-21"]);
    assert!(passed(&result, "stub") == 10 && passed(&result, "device") > 50);
}

#[test]
fn a_big_endian_stub_is_read_in_the_manifests_order() {
    let folder = folder();
    let nop = [0x4e, 0x71];
    std::fs::write(folder.path("nops"), nop.repeat(256)).unwrap();
    let server = "qemu-system-m68k -machine an5206 -kernel nops -nodefaults -display none -S \
        -chardev socket,id=d,path={socket},server=on,wait=off -gdb chardev:d";
    let manifest = json!({
        "name": "m68k",
        "bare": true,
        "server": server.split(' ').collect::<Vec<_>>(),
        "big_endian": true,
        "ram": 0x20000,
        "profiles": ["stub"],
    });
    let result = folder.certify(&manifest, "--profile=stub");
    assert_causes(&result, &[]);
    assert_eq!(passed(&result, "stub"), 10);
}

#[test]
fn mspdebug_needs_no_description_of_its_own() {
    let folder = folder();
    folder.run(tool("clang"), "--target=msp430 -c msp430.S");
    folder.run(
        tool("ld.lld"),
        "-N -Ttext=0xc000 --section-start=.reset=0xfffe msp430.o -o msp430.elf",
    );
    let result = certify_apart(&folder, "mspdebug.yaml", "--only=stub/* --only=wire/corrupt-step");
    assert_causes(&result, &[]);
    assert_eq!(passed(&result, "stub"), 10);
}

#[test]
fn simavr_runs_on_its_fixed_port() {
    let folder = folder();
    folder.run(tool("clang"), "--target=avr -mmcu=atmega328p -c avr.S");
    folder.run(tool("ld.lld"), "-N -Ttext=0 avr.o -o avr.elf");
    let result = certify_apart(&folder, "simavr.yaml", "--profile=stub");
    assert_causes(&result, &[]);
    assert_eq!(passed(&result, "stub"), 10);
}

#[test]
fn vgdb_attaches_to_its_companion() {
    let folder = Folder::new();
    let mut certify = folder.command(LANEWISE);
    certify.arg("certify").arg(crate::support::source("examples/peers/vgdb.yaml"));
    let result = folder
        .certify_with(&mut certify, "--only=process/{breakpoint,read-data,launched-not-attached}");
    assert_causes(&result, &[]);
    assert_eq!(passed(&result, "process"), 2);
}
