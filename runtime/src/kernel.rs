//! Building a code object from CUDA-spelled source.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, thread};

use regex::bytes::Regex;

use crate::{Error, Options, files, missing, tools};

const TARGET: &[&str] =
    &["--target=riscv32-unknown-elf", "-march=rv32imaf", "-mabi=ilp32f", "-mno-relax"];

const CODE: &[&str] = &[
    "-c",
    "-fPIE",
    "-fvisibility=hidden",
    "-ffreestanding",
    "-nostdlibinc",
    "-ffunction-sections",
    "-fno-math-errno",
    "-fno-stack-protector",
];

const KERNEL: &[&str] = &[
    "-std=gnu++17",
    // Without this the optimiser copies barriers onto divergent paths. Clang 14's driver drops it.
    "-Xclang",
    "-fconvergent-functions",
    "-fdeclspec",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-fno-strict-aliasing",
    // `static __shared__` says `static` twice.
    "-Wno-duplicate-decl-specifier",
    // Faults name lines and launches check arguments, so debug info is on unless `-g0` follows.
    // Version 5 would record the checksum of a rewritten source, which debuggers compare.
    "-gdwarf-4",
];

const LINK: &[&str] = &[
    "-nostdlib",
    "-fuse-ld=lld",
    "-Wl,-pie,--no-dynamic-linker,--gc-sections,--hash-style=sysv,--entry=0,--error-limit=0",
    "-Wl,-z,norelro,-z,max-page-size=16",
];

/// Headers that CUDA sources include by habit. The device header already has what kernels use of them.
const HABITUAL_HEADERS: &str = "assert.h cassert cfloat climits cmath cstddef cstdint cstdio \
    cstdlib cstring cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h \
    device_launch_parameters.h math.h math_constants.h stdio.h stdlib.h string.h vector_types.h";

/// Compiles and links the kernels in `source` into a code object, and returns the compiler's warnings.
pub fn compile_kernel(source: &Path, output: &Path, options: &Options) -> Result<String, Error> {
    let text = files::read_source(source, output)?;
    let compiler =
        tools::compiler(options.compiler.as_deref(), "LANEWISE_CLANG", "clang", "clang lld")?;
    let root = files::unpack()?;
    let device = root.path().join("device");
    let write = |name: &str, contents: &[u8]| {
        let path = device.join(name);
        fs::write(&path, contents).map_err(Error::io("write", &path)).map(|()| path)
    };
    for header in HABITUAL_HEADERS.split_whitespace() {
        write(header, b"")?;
    }
    let clang = || {
        let mut command = Command::new(&compiler);
        command.args(TARGET);
        command
    };

    let mut library = clang();
    library.args(CODE).args(["-O2", "-w", "library.c", "coordinates.s"]).current_dir(&device);

    let mut kernel = clang();
    kernel.args(CODE).args(KERNEL).arg(files::stable_name(root.path()));
    kernel.arg("-isystem").arg(&device).arg("-include").arg(device.join("lanewise_device.h"));
    if let Cow::Owned(rewritten) = rewrite_dynamic_shared(&text) {
        let stand_in = write("rewritten.cu", &rewritten)?;
        let pair = OsString::from_iter([source.as_os_str(), ";".as_ref(), stand_in.as_os_str()]);
        kernel.args(["-Xclang", "-remap-file", "-Xclang"]).arg(pair);
    }
    kernel
        .args(&options.flags)
        .args(["-x", "c++"])
        .arg(source)
        .arg("-o")
        .arg(device.join("kernel.o"));

    let warnings = thread::scope(|scope| {
        let library = scope.spawn(|| tools::run(&mut library, source));
        let warnings = tools::run(&mut kernel, source)
            .map_err(|error| missing::explain_host_code(error, &text))?;
        library.join().expect("running a command does not panic").map(|_| warnings)
    })?;

    name_ratified_extensions(&device.join("kernel.o"))?;

    // The linker writes a temporary file and renames it, so a failure leaves the old output alone.
    let mut link = clang();
    link.args(LINK).arg("-T").arg(device.join("module.ld"));
    link.args(["kernel.o", "library.o", "coordinates.o"].map(|object| device.join(object)));
    let linked = tools::run(link.arg("-o").arg(output), source)
        .map_err(|error| missing::explain(error, &mut kernel))?;
    Ok(warnings + &linked)
}

/// Clang 14 names drafts of the extensions, for which LLDB prints a warning each time that it loads the module.
fn name_ratified_extensions(object: &Path) -> Result<(), Error> {
    const DRAFTS: &str = "rv32i2p0_m2p0_a2p0_f2p0";
    const RATIFIED: &[u8; DRAFTS.len()] = b"rv32i2p1_m2p0_a2p1_f2p2";
    let bytes = fs::read(object).map_err(Error::io("read", object))?;
    let drafts = Regex::new(DRAFTS).expect("the pattern is valid");
    fs::write(object, drafts.replace(&bytes, RATIFIED)).map_err(Error::io("write", object))
}

/// Turns `extern __shared__ T name[];` into a pointer to the block's dynamic shared memory.
///
/// No macro can do it, because `__shared__` must otherwise say `static`. Lines keep their numbers.
fn rewrite_dynamic_shared(source: &[u8]) -> Cow<'_, [u8]> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        let specifiers = r"extern([ \t\w()]*?)\b__shared__|__shared__[ \t]+extern";
        Regex::new(&format!(r"\b(?:{specifiers})\b([^;\[\n]*?)(\w+)[ \t]*\[[ \t]*\]([^;,\n]*);"))
            .expect("the pattern is valid")
    });
    DECLARATION.replace_all(source, b"$1$2(*const $3)$4 = (decltype($3))__lw_dynamic_shared;")
}
