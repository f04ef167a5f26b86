//! What cannot run is refused when it is built, by name and line.

use rstest::rstest;

use crate::support::{Folder, assert_in_order};

#[track_caller]
fn assert_refused(clang: &'static str, source: &str, phrase: &str) {
    let folder = Folder::new(clang);
    folder.write("k.cu", &format!("#include <cuda.h>\n{source}\nint main() {{}}\n"));
    assert_in_order(&folder.lanewise("cuda -c k.cu").exits(2).stderr, &[phrase]);
    assert!(!folder.path("k.o").exists());
}

#[rstest]
#[case(
    r#"__global__ void k(int *x) { asm("mov.u32 %0, %%laneid;" : "=r"(*x)); }"#,
    "k.cu:2: inline PTX is not supported"
)]
#[case(
    "__global__ void child() {} __global__ void k() { child<<<1, 1>>>(); }",
    "k.cu:2: a launch from a kernel needs dynamic parallelism"
)]
#[case("void f() { cuInit(0); }", "k.cu:2: `cuInit` needs the driver API")]
#[case("cudaGraph_t graph;", "k.cu:2: `cudaGraph_t` needs graphs")]
fn what_each_compiler_must_notice(
    #[case] source: &str,
    #[case] phrase: &str,
    #[values("clang-14", "clang-22")] clang: &'static str,
) {
    assert_refused(clang, source, phrase);
}

#[rstest]
#[case("#include <mma.h>", "k.cu:2: `mma.h` needs tensor cores")]
#[case("#include <cublas_v2.h>", "k.cu:2: `cublas_v2.h` needs cuBLAS")]
#[case("#include <thrust/sort.h>", "k.cu:2: `thrust/sort.h` needs Thrust")]
#[case(
    "__global__ void k(int *x) { *x = __nvvm_read_ptx_sreg_smid(); }",
    "k.cu:2: the built-in function `__nvvm_read_ptx_sreg_smid`"
)]
#[case("__global__ void k(__int128 x) {}", "k.cu:2: a kernel's parameter of the type `i128`")]
#[case(
    "__device__ int f(); __global__ void k() { f(); }",
    "needs `f()`, which it does not define for the device"
)]
#[case(
    "__global__ void k() { __shared__ int big[12289]; big[0] = 1; }",
    "kernel `k()` has 49156 bytes of `__shared__`"
)]
#[case("__constant__ char big[65537];", "has 65537 bytes of `__constant__`")]
#[case(
    "__global__ void k(long double x) {}",
    "k.cu:2: a kernel's parameter of the type `long double`"
)]
#[case(
    "__global__ void k() {} void f() { k << <1, 1 >> > (); }",
    "k.cu:2: clang needs a launch written `<<<`"
)]
#[case(
    "struct V { int x = 0; }; __global__ void k() { __shared__ V v; }",
    "k.cu:2: a GPU runs no constructor"
)]
#[case("__global__ void k() { __shared__ alignas(16) char c[16]; }", "k.cu:2: put `alignas` first")]
#[case(
    "struct V { __host__ __device__ int f(); }; int V::f() { return 0; }",
    "k.cu:2: clang needs a function's definition to repeat"
)]
#[case("int x = y;", "k.cu:2:9: error: use of undeclared identifier 'y'")]
fn a_source(#[case] source: &str, #[case] phrase: &str) {
    assert_refused("clang-14", source, phrase);
}

#[rstest]
#[case("cuda", "there is no input file")]
#[case(
    "cuda k.cu -Wall",
    "unknown flag -Wall; to give it to the host's compiler, write -Xcompiler -Wall"
)]
#[case("cuda k.cu --run", "-run is not supported")]
#[case("cuda k.cu --machine 32", "only programs of 64 bits")]
#[case("cuda k.cu -optf absent.rsp", "cannot read absent.rsp")]
#[case("cuda k.cu -o", "-o needs a value")]
#[case("cuda k.cu -rdc=maybe", "-rdc cannot be maybe")]
#[case("cuda k.cu -ptx", "-ptx asks for code for NVIDIA's GPUs")]
#[case("cuda k.cu -o ./k.cu", "would overwrite the source")]
#[case("cuda -c k.cu k.cu -o k.o", "-o needs just one")]
#[case("debug lone.cu", "lone.cu has no `main`: add one, or choose a kernel with --kernel")]
#[case("cuda absent.cu", "cannot read absent.cu")]
#[case("cuda notes.txt", "cannot tell what notes.txt is")]
fn a_command_line(#[case] arguments: &str, #[case] phrase: &str) {
    let folder = Folder::new("clang-14");
    folder.write("k.cu", "int main() {}");
    folder.write("lone.cu", "__global__ void k() {}");
    folder.write("notes.txt", "");
    assert_in_order(&folder.lanewise(arguments).exits(2).stderr, &[phrase]);
}
