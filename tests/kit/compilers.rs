//! The exported kit, built by several compilers.

use std::fs;
use std::path::Path;
use std::process::Command;

use lanewise_testkit::{run, tool};
use regex::Regex;
use rstest::rstest;
use serde_json::json;

use crate::support::{LANEWISE, Run, export_kit};

fn make(kit: &Path) -> Command {
    let mut command = Command::new(tool("make"));
    command.current_dir(kit).arg(format!("LANEWISE={LANEWISE}"));
    command
}

#[test]
fn the_exported_kit_builds_and_certifies() {
    let (_scratch, kit) = export_kit();
    run(make(&kit).args(["all", "host"])).exits(0);
    for built in ["device", "kernels.elf", "extra.elf", "basic", "threads"] {
        assert!(kit.join(built).exists(), "{built} was not built");
    }
    Run::of(json!({"fixtures": kit, "profiles": ["loader"]}), &[]).ends_clean("certified");
}

/// Nothing about this code is where the built-in kit has it. The shim is still the built-in one.
#[test]
fn optimised_kernels_from_another_clang_certify() {
    let (_scratch, kit) = export_kit();
    let mut make = make(&kit);
    make.env("LANEWISE_CLANG", tool("clang-22"));
    run(make.args(["KERNEL_FLAGS=-O2", "kernels.elf", "extra.elf"])).exits(0);
    Run::of(json!({"fixtures": kit}), &[]).ends_clean("certified");
}

#[test]
fn the_64_bit_device_certifies() {
    let (_scratch, kit) = export_kit();
    let compilers = ["KERNEL_CC=$(LANEWISE) cc -g -m64", "SHIM_CC=$(LANEWISE) cc -g -m64 --host"];
    run(make(&kit).args(compilers)).exits(0);
    let profiles = ["plugin", "device", "lanes", "loader", "spaces"];
    Run::of(json!({"fixtures": kit, "profiles": profiles}), &[]).ends_clean("certified");
}

#[rstest]
#[case::nvptx64("cuda", "--offload-arch=sm_80 --cuda-feature=+ptx80", r"\.(entry|func) NAME\(")]
#[case::amdgcn("hip", "--offload-arch=gfx942", r"(?m)^NAME:")]
fn the_kernels_compile_for_real_gpus(
    #[case] language: &str,
    #[case] target: &str,
    #[case] definition: &str,
    #[values("kernels.cu", "extra.cu")] file: &str,
) {
    let (_scratch, kit) = export_kit();
    let prelude = format!("{}/tests/kit/{language}.h", env!("CARGO_MANIFEST_DIR"));
    let mut clang = Command::new(tool("clang-22"));
    clang.args(["-x", language, "--cuda-device-only", "-nogpuinc", "-nogpulib"]);
    clang.args(target.split(' ')).args(["-O0", "-g", "-Wall", "-Wextra", "-Werror"]);
    clang.args(["-include", &prelude, "-S", "-o", "-", file]).current_dir(&kit);
    let assembly = run(&mut clang).exits(0).stdout;

    // Scenarios find each function by its plain name.
    let source = fs::read_to_string(kit.join(file)).unwrap();
    let function = Regex::new(r"(?m)^WAYPOINT\((\w+)\)|^[^#\n].* void (\w+)\(").unwrap();
    let names: Vec<_> = function.captures_iter(&source).map(|it| it.extract::<1>().1[0]).collect();
    assert!(names.len() >= 2);
    for name in names {
        let pattern = Regex::new(&definition.replace("NAME", name)).unwrap();
        assert!(pattern.is_match(&assembly), "the assembly does not define `{name}`");
    }
}
