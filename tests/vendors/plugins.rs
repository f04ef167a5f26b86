//! The models in `stand_ins/`, each with real lldb-server 24 behind its host connection.

use std::fs;

use lanewise_conformance::outcome::{Run, Status, Verdict};
use lanewise_testkit::{Lldb, python_tool, run, tool};
use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::support::{Folder, LANEWISE, assert_causes, source};

/// Some of lldb-server's faults and of the models' gaps are silences. With many jobs, those overlap.
const MANY_JOBS: &str = "--jobs=8";

/// A folder with the mock's program, and the kit's shim linked to a driver library.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.run(tool("cc"), "-shared -fPIC @tests/vendors/mock_driver.c -o libmock.so");
    folder.run(tool("cc"), "@tests/vendors/app.c -o a.out -L. -lmock -Wl,-rpath,$ORIGIN");
    folder.run(tool("cc"), "-shared -fPIC @tests/vendors/driver.c -o libdriver.so");
    let mut shim = folder.command(LANEWISE);
    shim.args(["cc", "-g", "--host", "kit/device.c", "-o", "kit/device", "--"]);
    shim.arg(source("tests/vendors/runtime.c")).args(["-L.", "-ldriver"]);
    shim.arg(format!("-Wl,-rpath,{}", folder.path("").display()));
    run(shim.arg("-Wl,--wrap=lw_init,--wrap=lw_module_load,--wrap=lw_module_unload")).exits(0);
    for object in ["kernels.elf", "extra.elf"] {
        fs::copy(source("scenarios/fixtures").join(object), folder.path("kit").join(object))
            .unwrap();
    }
    // Python would otherwise compile the models anew for each case.
    folder.run(tool("cp"), "-r @tests/vendors/stand_ins .");
    folder.run(python_tool("python3"), "-m compileall -q stand_ins");
    folder
}

fn manifest(model: &str, profiles: &str, more: Json) -> Json {
    let server = Lldb::V24.server();
    let mut manifest = json!({
        "name": model,
        "server": [python_tool("python3"), "-SE", "stand_ins", model, server, "{fd}", "{program}"],
        "baseline": [server, "gdbserver", "--fd={fd}", "--", "{program}"],
        "fixtures": "kit",
        "profiles": profiles.split(' ').collect::<Vec<_>>(),
    });
    manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    manifest
}

fn inherited(run: &Run) -> Vec<&str> {
    run.cases.iter().filter(|it| it.inherited).map(|it| it.id.as_str()).collect()
}

#[test]
fn llvms_mock_is_certified_with_its_baseline_and_no_waiver() {
    let (folder, manifest) = (
        folder(),
        manifest("llvm_mock", "wire process plugin client", json!({"program": "a.out"})),
    );
    let result = folder.certify(&manifest, MANY_JOBS);
    assert_causes(&result, &[]);
    assert_eq!(
        (result.verdict, result.count(Status::Waived)),
        (Verdict::Certified, inherited(&result).len())
    );
    assert!(inherited(&result).contains(&"wire/bad-checksum"));

    // A forger cannot call a fault inherited without the baseline's session to show for it.
    let evidence = fs::read_to_string(folder.path("report/evidence.json")).unwrap();
    fs::write(folder.path("report/evidence.json"), evidence.replace("baseline_facts", "x"))
        .unwrap();
    let said = run(folder.command(LANEWISE).args(["verify", "report"])).exits(1).stdout;
    assert!(said.contains("wire/bad-checksum is reported as inherited"), "{said}");
}

#[test]
fn a_fault_of_its_own_is_not_inherited() {
    let mut manifest = manifest("llvm_mock:faulty", "wire process", json!({}));
    let (folder, cases) = (folder(), "--only=wire/bad-checksum --only=process/plain-continue");
    let result = folder.certify(&manifest, cases);
    assert_causes(&result, &["PROCESS-31"]);
    assert_eq!(
        (result.verdict, inherited(&result)),
        (Verdict::NotConforming, vec!["wire/bad-checksum"])
    );

    // A baseline that goes another way at its first try, as in a race, still shows the fault.
    let mut racy = manifest.clone();
    let first_time_ends = ["sh", "-c", r#"mkdir greeted || ! mkdir tried && exec "$@""#, "sh"];
    racy["baseline"].as_array_mut().unwrap().splice(..0, first_time_ends.map(|it| json!(it)));
    let result = folder.certify(&racy, "--only=wire/bad-checksum");
    assert_eq!(inherited(&result), ["wire/bad-checksum"]);

    manifest["baseline"] = manifest["server"].clone();
    let result = folder.certify(&manifest, "--only=process/plain-continue");
    assert_eq!(result.verdict, Verdict::NotConforming, "a server with a plugin is no baseline");
    assert!(result.cases[0].note.as_ref().unwrap().contains("announces plugins"));

    manifest["baseline"] = json!(["false"]);
    let result = folder.certify(&manifest, "--only=wire/bad-checksum");
    assert!(result.cases[0].note.as_ref().unwrap().starts_with("The baseline could not be used"));
}

#[rstest]
fn a_plugin_may_start_in_other_ways(#[values("lasting", "at-once", "in-stop")] style: &str) {
    let manifest = manifest(&format!("llvm_mock:{style}"), "plugin", json!({"program": "a.out"}));
    let result = folder()
        .certify(&manifest, "--only=plugin/{hit,whole-life,hooks-on-instructions,device-opening}");
    assert_eq!(result.count(Status::Passed), 4, "{result:#?}");
}

#[rstest]
#[case::mock_gpu("mock_gpu", "process plugin", json!({"program_name": "a.out"}), &[])]
#[case::amd("amd", "plugin device lanes loader spaces", json!({}), &["DEVICE-30"])]
#[case::intel("intel", "plugin device lanes loader spaces", json!({"spaces": {"private": "none"}}), &[])]
#[case::nvidia("nvidia", "plugin device lanes loader spaces", json!({}),
    &["DEVICE-08", "DEVICE-10", "DEVICE-20", "LOADER-07", "ALWAYS-26"])]
fn a_vendors_plugin_fails_only_for_its_true_gaps(
    #[case] model: &str,
    #[case] profiles: &str,
    #[case] more: Json,
    #[case] gaps: &[&str],
) {
    let result = folder().certify(&manifest(model, profiles, more), MANY_JOBS);
    assert_causes(&result, gaps);
    assert_eq!(result.verdict == Verdict::Certified, gaps.is_empty(), "{:?}", result.unexercised);
    assert!(
        !profiles.contains("device") || inherited(&result).contains(&"device/wire/bad-checksum")
    );
}
