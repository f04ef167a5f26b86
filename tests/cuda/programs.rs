//! The language and the runtime API, through programs that check themselves.

use std::fs;

use lanewise_testkit::run;
use rstest::rstest;

use crate::support::{Folder, assert_in_order, program};

const PRINTED: &str = "-1  2.50 text -5000000000 c 0xff 48 %\nok\n";

/// Each program meets both compilers and both levels, and the one on the language each pair of them.
#[rstest]
#[case::language("language.cu", PRINTED, false)]
#[case::language_again("language.cu", PRINTED, true)]
#[case::maths("maths.cu", "ok\n", false)]
#[case::groups("groups.cu", "ok\n", true)]
#[case::textures("textures.cu", "ok\n", false)]
fn device_code_has_cudas_meaning(
    #[case] source: &str,
    #[case] printed: &str,
    #[case] optimises_with_22: bool,
    #[values("clang-14", "clang-22")] clang: &'static str,
) {
    let level = if optimises_with_22 == (clang == "clang-22") { "-O3" } else { "-G" };
    let folder = Folder::new(clang).build(source, level);
    assert_eq!(folder.run("a.out").exits(0).stdout, printed);
    if source == "groups.cu" {
        assert_eq!(folder.lanewise("run a.out --check races,uninit").exits(0).stdout, printed);
    }
}

#[test]
fn the_runtime_api_has_cudas_meaning_and_says_why_a_call_fails() {
    let finished = Folder::new("clang-22").build("runtime.cu", "-g").run("a.out").exits(0);
    assert_eq!(finished.stdout, "ok\n");
    let reasons = [
        "cudaLaunchKernel returns cudaErrorInvalidConfiguration: a block has from 1 to 1024 threads",
        "exceeds the kernel's __launch_bounds__ of 128",
        "has 199996 bytes left in its allocation, and 200000 are needed",
        "is host memory, where the call needs device memory",
    ];
    assert_in_order(&finished.stderr, &reasons);
}

#[test]
fn numbers_layouts_and_small_floats_are_what_nvcc_gives() {
    let printed = Folder::new("clang-14").build("layouts.cu", "-O1").run("a.out").exits(0).stdout;
    let expected = fs::read_to_string(program("layouts.txt")).unwrap();
    printed.lines().zip(expected.lines()).for_each(|(ours, nvccs)| assert_eq!(ours, nvccs));
    assert_eq!(printed.len(), expected.len());
}

#[test]
fn a_fault_is_explained_and_its_error_sticks() {
    let folder = Folder::new("clang-14").build("faults.cu", "-O0");
    for (kind, error, explanation) in [
        (
            "bounds",
            "IllegalAddress",
            ["`store` at faults.cu:7", "writes 8 bytes at global address 0x10"],
        ),
        ("host", "IllegalAddress", ["`store` at faults.cu:7", "a host pointer"]),
        ("misaligned", "MisalignedAddress", ["misaligned access", "not a multiple of 8"]),
        ("assert", "Assert", ["`insist` at faults.cu:8", "fails assert(value > 0)"]),
        (
            "shared",
            "IllegalAddress",
            ["thread (2,0,0)", "of which the launch gave the block 8 bytes"],
        ),
        ("free", "Assert", ["faults.cu:16", "has not been freed"]),
        ("grid", "Assert", ["faults.cu:18", "cudaLaunchCooperativeKernel"]),
    ] {
        let finished = run(folder.command(folder.path("a.out")).arg(kind)).exits(0);
        assert_eq!(finished.stdout, format!("cudaSuccess cudaError{error} cudaError{error}\n"));
        assert_in_order(&finished.stderr, &explanation);
    }
    folder.lanewise("run a.out -- bounds").exits(1);
    let race = folder.lanewise("run a.out --check races -- race").exits(1).stderr;
    assert_in_order(&race, &["data race in kernel `race` at faults.cu:19", "writes 8 bytes"]);
    let unwritten = folder.lanewise("run a.out --check uninit -- unwritten").exits(1).stderr;
    assert_in_order(&unwritten, &["uninitialised read", "reads 8 bytes at global address 0x8"]);

    // As with a GPU, the host cannot touch a buffer.
    folder.lanewise("run a.out -- touch").exits(128 + 11);
    let impatient = folder.lanewise("run a.out -- impatient").exits(0);
    assert_eq!(impatient.stdout, "from the host\nfrom the kernel\n");
    assert_in_order(&impatient.stderr, &["call cudaDeviceSynchronize"]);
}
