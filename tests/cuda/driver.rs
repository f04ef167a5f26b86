//! nvcc's command line.

use std::fs;
use std::os::unix::fs::symlink;

use lanewise_testkit::{run, tool};
use rstest::rstest;

use crate::support::{Folder, LANEWISE, assert_in_order, program};

const GREET: &str = r#"#include <cstdio>
__global__ void kernel() { printf("%s %d\n", "lane", threadIdx.x); }
extern "C" void greet() { kernel<<<1, 2>>>(); cudaDeviceSynchronize(); }
"#;
const MAIN: &str = "extern \"C\" void greet();\nint main() { greet(); }\n";
const GREETING: &str = "lane 0\nlane 1\n";

#[rstest]
#[case::command("clang-14", false)]
#[case::link_named_nvcc("clang-22", true)]
fn a_makefile_links_relocatable_device_code(#[case] clang: &'static str, #[case] by_link: bool) {
    let folder = Folder::new(clang);
    for file in fs::read_dir(program("split")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path("").join(file.file_name())).unwrap();
    }
    symlink(LANEWISE, folder.path("nvcc")).unwrap();
    let nvcc = if by_link { "NVCC=./nvcc".into() } else { format!("NVCC='{LANEWISE}' cuda") };
    assert_eq!(run(folder.command(tool("make")).arg(&nvcc)).exits(0).stderr, "");
    for program in ["whole", "linked_apart"] {
        assert_eq!(folder.run(program).exits(0).stdout, "180 no error\n");
    }
    // The list of dependencies names nothing that has gone.
    run(folder.command(tool("make")).args([&nvcc, "--question", "whole"])).exits(0);
}

#[test]
fn a_shared_library_holds_its_kernels() {
    let folder = Folder::new("clang-14");
    folder.write("greet.cu", GREET);
    folder.write("main.cpp", MAIN);
    folder.write("flags.rsp", "-shared\n\"-Xcompiler=-fPIC -fno-gnu-unique\" --machine 64 -t4\n");
    folder.lanewise("cuda -std=c++11 --options-file flags.rsp greet.cu -o libgreet.so").exits(0);
    folder.lanewise("cuda main.cpp -L . -l greet -Xlinker -rpath,. -odir tmp").exits(0);
    assert_eq!(folder.run("tmp/a.out").exits(0).stdout, GREETING);
    let python = "import ctypes; ctypes.CDLL('./libgreet.so').greet()";
    assert_eq!(run(folder.command(tool("python3")).args(["-c", python])).exits(0).stdout, GREETING);
}

#[test]
fn an_installed_toolkit_serves_the_hosts_own_compiler() {
    let folder = Folder::new("clang-22");
    folder.write("greet.cu", GREET);
    folder.write("main.cpp", &format!("#include <cuda_fp16.h>\n#include <cuda_runtime.h>\n{MAIN}"));
    folder.lanewise("cuda --install kit").exits(0);
    run(folder.command(folder.path("kit/bin/nvcc")).args([
        "-std=c++20",
        "-c",
        "greet.cu",
        "-Ikit/include",
    ]))
    .exits(0);
    let flags = "-Wall -Wextra -Werror main.cpp greet.o -Ikit/include -Lkit/lib64 -lcudart";
    run(folder.command(tool("c++")).args(flags.split(' '))).exits(0);
    assert_eq!(folder.run("a.out").exits(0).stdout, GREETING);
    assert_in_order(&folder.lanewise("cuda --install kit").exits(2).stderr, &["is not empty"]);
}

#[test]
fn cmake_takes_an_installed_toolkit_for_its_cuda_language() {
    let folder = Folder::new("clang-14");
    folder.write("greet.cu", GREET);
    folder.write("main.cpp", MAIN);
    let project = "cmake_minimum_required(VERSION 3.18)\nproject(greet LANGUAGES CXX CUDA)\n\
        add_executable(greet main.cpp greet.cu)\ntarget_include_directories(greet PRIVATE tmp)\n";
    folder.write("CMakeLists.txt", project);
    // CMake splits a toolkit's path at spaces.
    let kit = tempfile::tempdir().unwrap();
    run(folder.command(LANEWISE).args(["cuda", "--install"]).arg(kit.path())).exits(0);
    let nvcc = format!("-DCMAKE_CUDA_COMPILER={}/bin/nvcc", kit.path().display());
    run(folder.command(tool("cmake")).args(["-B", "built", &nvcc])).exits(0);
    run(folder.command(tool("cmake")).args(["--build", "built"])).exits(0);
    assert_eq!(folder.run("built/greet").exits(0).stdout, GREETING);
}

#[test]
fn run_builds_a_source_first_and_leaves_nothing_behind() {
    let folder = Folder::new("clang-14");
    folder.write(
        "it's.cu",
        &format!("{GREET}int main(int count, char **) {{ return greet(), count; }}"),
    );
    assert_eq!(folder.lanewise("run it's.cu -- one two").exits(3).stdout, GREETING);
    assert_eq!(fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn the_host_runtime_compiles_without_a_warning() {
    let folder = Folder::new("clang-22");
    let runtime = program("../../../runtime");
    for compiler in ["cc", "clang-14", "clang-22"] {
        let mut compile = folder.command(tool(compiler));
        compile
            .args(["-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-I"])
            .arg(runtime.join("device/include"));
        run(compile.arg(runtime.join("host/cudart/cudart.c"))).exits(0);
    }
}
