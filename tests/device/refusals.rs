//! Bad input exits with 2, and says why.

use std::fs::{self, File};
use std::sync::LazyLock;

use lanewise_simulator::limits;
use lanewise_testkit::run;
use rstest::rstest;

use crate::folder::{BUILDS, Build, Folder, assert_says, example};

static ELF: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = Folder::with(&(example("saxpy") + &example("reduction")), BUILDS[3]);
    fs::read(folder.path("k.elf")).expect("the code object exists")
});

/// Under a cap, so that a refusal that first takes the memory it refuses fails.
#[track_caller]
fn assert_refused(folder: &Folder, launch: &str, phrases: &[&str]) {
    assert_says(&folder.launch_within(192, launch).exits(2).stderr, phrases);
}

#[rstest]
#[case("saxy 1 1", "no kernel `saxy`; did you mean `saxpy`?")]
#[case("gemm 1 1", "its kernels are saxpy, reduction")]
#[case("saxpy 0 32", "each extent must be at least 1")]
#[case("saxpy 1 33,32", "block (33,32,1) has 1056 lanes, and the most is 1024")]
#[case("saxpy 1,65536 1", "exceeds the largest, (2147483647,65535,65535)")]
#[case("saxpy 1,2,3,4 1", "expected X, X,Y or X,Y,Z")]
#[case("saxpy 1 1 i32:1", "it takes 4 (n, a, x, y), but was given 1")]
#[case(
    "saxpy 1 1 i32:1 i32:2 in:k.elf out:y:4",
    "argument 2 is a 32-bit integer, but parameter `a` is a float"
)]
#[case(
    "saxpy 1 1 i32:1 f64:2 in:k.elf out:y:4",
    "argument 2 is a double, but parameter `a` is a float"
)]
#[case("saxpy 1 1 in:absent", "cannot read absent")]
#[case("saxpy 1 1 out:absent/y:4", "cannot write")]
#[case("saxpy 1 1 out:y:4 out:./y:4", "two arguments would both write")]
#[case(
    "saxpy 1 1 out:y:2000000000",
    "the device has no room for 2000000000 bytes; it has 1536 MiB in all"
)]
#[case("saxpy 1 1 out:y:1000000000", "the host has no memory for a buffer of 1000000000 bytes")]
#[case("reduction 1 1 i32:1 in:k.elf out:y:4 --shared=2000000", "exceed the 1048576 that are free")]
#[case(
    "reduction 4,2 1 i32:1 in:k.elf out:y:4 --trace=y.html --trace-block=4",
    "they run from (0,0,0) to (3,1,0)"
)]
fn a_bad_launch(#[case] launch: &str, #[case] cause: &str) {
    let folder = Folder::new();
    fs::write(folder.path("k.elf"), &*ELF).unwrap();
    assert_refused(&folder, launch, &[cause]);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1, "no file is left behind");
}

#[test]
fn a_bad_code_object() {
    let folder = Folder::new();
    let refused = |phrases: &[&str]| assert_refused(&folder, "saxpy 1 1", phrases);
    refused(&["cannot read k.elf"]);
    let host_program = fs::read("/bin/sh").unwrap();
    for (contents, cause) in [
        (&b""[..], "not an ELF file"),
        (example("saxpy").as_bytes(), "if it is source, build it with `lanewise cc`"),
        (&ELF[..ELF.len() / 2], "truncated"),
        (&host_program, "not RISC-V"),
    ] {
        fs::write(folder.path("k.elf"), contents).unwrap();
        refused(&["k.elf is not a Lanewise code object", cause]);
    }
    let file = File::options().write(true).open(folder.path("k.elf")).unwrap();
    file.set_len(100 * u64::from(limits::MODULE_BYTES)).unwrap();
    refused(&["larger than 128 MiB"]);
}

#[rstest]
#[case(
    "__device__ char big[200 << 20]; __global__ void k() { big[threadIdx.x] = 1; }",
    "take more than 128 MiB"
)]
#[case(
    "__global__ void k() { __shared__ char big[2 << 20]; }",
    "take 2097152 bytes, and the most is 1048576"
)]
fn a_code_object_that_is_too_large_in_memory(#[case] source: &str, #[case] cause: &str) {
    assert_refused(&Folder::with(source, BUILDS[0]), "k 1 1", &[cause]);
}

#[rstest]
#[case("*x = *x * 0.1L;", &["needs `long double`", "use `double`"])]
#[case("*x = *new float;", &["needs a heap", "pass a buffer"])]
#[case("float elsewhere(); *x = elsewhere();", &["needs `elsewhere()`", "define it"])]
#[case("k<<<1, 1>>>(x);", &["device code only", "`lanewise cuda`"])]
#[case("*x = y;", &["k.cu:1:", "undeclared identifier 'y'", "cannot compile k.cu"])]
fn a_kernel_that_needs_what_the_device_lacks(
    #[case] body: &str,
    #[case] phrases: &[&str],
    #[values(BUILDS[0], BUILDS[2])] build: Build,
) {
    let folder = Folder::new();
    let source = format!("__global__ void k(float *x) {{ {body} }}");
    assert_says(&folder.compile(&source, build).exits(2).stderr, phrases);
    assert!(!folder.path("k.elf").exists());
}

#[test]
fn a_missing_compiler_or_an_output_that_is_the_source() {
    let folder = Folder::new();
    fs::write(folder.path("k.cu"), "// precious").unwrap();
    let missing = run(folder.command("cc k.cu").env("PATH", "").env_remove("LANEWISE_CLANG"));
    assert_says(&missing.exits(2).stderr, &["sudo apt install clang lld"]);
    assert_says(
        &run(&mut folder.command("cc k.cu -o ./k.cu")).exits(2).stderr,
        &["would overwrite the source"],
    );
    assert_eq!(fs::read(folder.path("k.cu")).unwrap(), b"// precious");
}
