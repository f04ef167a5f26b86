//! The device header and library, with both compilers at both levels.

use std::fs;
use std::process::Command;

use lanewise_testkit::{run, tool};

use crate::folder::{BUILDS, Folder};

#[test]
fn maths_wide_integers_copies_and_printf_agree_with_the_hosts_c_library() {
    let (source, host) = (include_str!("library.c"), Folder::new());
    fs::write(host.path("host.c"), source).unwrap();
    run(Command::new(tool("cc"))
        .args(["-D_GNU_SOURCE", "host.c", "-lm"])
        .current_dir(host.path("")))
    .exits(0);
    let expected = run(&mut Command::new(host.path("a.out"))).exits(0).stdout;
    for build in BUILDS {
        let printed =
            Folder::with(source, build).launch("library 1 1 --check=uninit").exits(0).stdout;
        for (line, (printed, expected)) in printed.lines().zip(expected.lines()).enumerate() {
            assert_eq!(printed, expected, "in line {line}, with {build:?}");
        }
        assert_eq!(printed.len(), expected.len());
    }
}

#[test]
fn shuffles_votes_atomics_and_arguments_have_cudas_meaning() {
    for build in BUILDS.into_iter().chain([("clang-14", "-O2 -m64"), ("clang-22", "-O0 -m64")]) {
        let folder = Folder::with(include_str!("intrinsics.cu"), build);
        for kernel in ["warps", "atomics", "scalars", "as_in_cuda"] {
            folder.launch(&format!("{kernel} 1 40 --check=races,uninit")).exits(0);
        }
        let arguments = "i32:-1 i64:-5000000000 f32:2.5 u32:4000000000 i32:5 i32:6 i32:7 u64:8000000000 i32:9 i64:-10 in:k.cu f64:0.1 --check=uninit";
        let printed = folder.launch(&format!("arguments 1,3 1,1,2 {arguments}")).exits(0).stdout;
        assert_eq!(
            printed,
            "-1 -5000000000 2.5 4000000000 5 6 7 8000000000 9 -10 // 0.10000000000000001 in 2 of 3\n"
        );
    }
}
