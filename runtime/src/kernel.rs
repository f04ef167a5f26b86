//! Building a code object from CUDA-spelled source.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;
use std::thread;

use regex::bytes::Regex;

use crate::device::{FREESTANDING, NO_OPTIMISER, Toolchain};
use crate::{Error, Options, files, missing, tools};

const KERNEL: &[&str] = &[
    "-std=gnu++17",
    // Without this the optimiser copies barriers onto divergent paths. Clang 14's driver drops it.
    "-Xclang",
    "-fconvergent-functions",
    "-fdeclspec",
    // As with nvcc, a function that omits a `return` whose value is not used is harmless.
    "-fno-strict-return",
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

/// Headers that CUDA sources include by habit. The device header already has what kernels use of them.
const HABITUAL_HEADERS: &str = "assert.h cassert cfloat climits cmath cstddef cstdint cstdio \
    cstdlib cstring cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h \
    device_launch_parameters.h math.h math_constants.h stdio.h stdlib.h string.h vector_types.h";

/// Compiles and links the kernels in `source` into a code object, and returns the compiler's warnings.
pub fn compile_kernel(source: &Path, output: &Path, options: &Options) -> Result<String, Error> {
    let text = files::read_source(source, output)?;
    let toolchain = Toolchain::new(options.compiler.as_deref(), options.is_64_bit)?;
    for header in HABITUAL_HEADERS.split_whitespace() {
        toolchain.write(&format!("device/{header}"), "")?;
    }

    let mut kernel = toolchain.compiler();
    kernel.args(FREESTANDING).args(KERNEL).arg(files::stable_name(toolchain.root()));
    for folder in ["device", "device/include"] {
        kernel.arg("-isystem").arg(toolchain.path(folder));
    }
    // Clang would put a whole path between quotes, without escaping it.
    kernel.args(["-include", "lanewise_device.h"]);
    if let Cow::Owned(rewritten) = rewrite_dynamic_shared(&text) {
        let stand_in = toolchain.write("device/rewritten.cu", &rewritten)?;
        let pair = OsString::from_iter([source.as_os_str(), ";".as_ref(), stand_in.as_os_str()]);
        kernel.args(["-Xclang", "-remap-file", "-Xclang"]).arg(pair);
    }
    let object = toolchain.path("kernel.o");
    kernel.args(&options.flags).args(["-x", "c++"]).arg(source);
    kernel.args(NO_OPTIMISER);

    let (warnings, library) = thread::scope(|scope| {
        let library = scope.spawn(|| toolchain.library(&["library.c", "coordinates.S"], source));
        let (module, warnings) = (toolchain.emit_ir(&mut kernel, &object, source))
            .map_err(|error| missing::explain_host_code(error, &text))?;
        toolchain.compile_ir(&module, &options.flags, &object, source)?;
        Ok((warnings, library.join().expect("running a command does not panic")?))
    })?;
    let linked = tools::run(toolchain.linker(&[object], output)?.args(library), source)
        .map_err(missing::explain)?;
    Ok(warnings + &linked)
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
