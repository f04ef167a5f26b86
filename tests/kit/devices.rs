//! The same scenarios on each shape of the reference device.

use rstest::rstest;
use serde_json::json;

use crate::support::Run;

#[test]
fn one_address_has_different_bytes_in_each_space_and_lane() {
    Run::of(json!({}), &["--only=spaces/one-address"])
        .ends_clean("partial")
        .applied(&["spaces/one-address"]);
}

#[test]
fn the_forks_dialect_certifies() {
    let profiles = ["plugin", "device", "lanes", "loader", "spaces"];
    Run::of(json!({"env": {"LANEWISE_DIALECT": "fork"}, "profiles": profiles}), &[])
        .ends_clean("certified")
        .applied(&["lanes/lane-and-simd-keys", "lanes/inactive-key", "loader/changes-hold-unload"]);
}

#[test]
fn a_device_that_lists_every_resident_lane_certifies() {
    let profiles = ["device", "lanes", "spaces"];
    Run::of(json!({"env": {"LANEWISE_LANES": "all"}, "profiles": profiles}), &[])
        .ends_clean("certified")
        .applied(&["spaces/shared-of-other-block"]);
}

fn bare_stub(protocol: &str, kernel: &str) -> serde_json::Value {
    let command = format!(
        "{{lanewise}} run {{fixtures}}/kernels.elf --kernel {kernel} --grid {{blocks}} \
         --block {{lanes}} {protocol} {{socket}}"
    );
    json!({"bare": true, "server": command.split(' ').collect::<Vec<_>>()})
}

/// `--gdb` is served by the `gdbstub` crate, which shares no packet code with the harness.
#[rstest]
fn a_bare_stub_runs_the_kits_kernels(#[values("--lldb", "--gdb")] protocol: &str) {
    let cases =
        ["device/breakpoint-in-loop", "device/three-steps", "lanes/whole-and-partial-warps"];
    let options = cases.map(|id| format!("--only={id}"));
    Run::of(bare_stub(protocol, "{kernel}"), &options.each_ref().map(String::as_str))
        .ends_clean("partial")
        .applied(&cases);
}

#[test]
fn a_bare_stub_that_is_told_no_kernel_skips_the_case() {
    let run = Run::of(bare_stub("--lldb", "walk"), &["--only=device/three-steps"]);
    assert_eq!(run.case("device/three-steps")["status"], "skipped");
}

#[rstest]
#[case::its_own_name("private", "passed", true)]
#[case::another_spaces_name("shared", "failed", true)]
#[case::none("none", "passed", false)]
fn the_manifest_says_which_space_has_a_role(
    #[case] name: &str,
    #[case] status: &str,
    #[case] applies: bool,
) {
    let run = Run::of(json!({"spaces": {"private": name}}), &["--only=spaces/private-by-lane"]);
    let case = run.case("spaces/private-by-lane");
    assert_eq!((&case["status"], &case["applies"]), (&json!(status), &json!(applies)));
}
