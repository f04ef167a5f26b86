//! Building a host program against the C API.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use crate::{Error, Options, files, tools};

/// Compiles and links the C program `source`, and returns the compiler's warnings.
///
/// `lanewise` is the executable that the program starts to get a device when no debugger provides one.
pub fn compile_host(
    source: &Path,
    output: &Path,
    lanewise: &Path,
    options: &Options,
) -> Result<String, Error> {
    files::read_source(source, output)?;
    let compiler = tools::compiler(options.compiler.as_deref(), "CC", "cc", "gcc")?;
    let root = files::unpack()?;
    let runtime = root.path().join("host");
    let mut sources: Vec<_> = (runtime.read_dir().map_err(Error::io("read", &runtime))?)
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
        .collect();
    sources.sort();

    // The runtime has no debug info, so that `step` stays in the user's code.
    let mut library = Command::new(&compiler);
    library
        .arg(executable_macro(lanewise))
        .args(options.is_64_bit.then_some("-DLANEWISE_WIDTH=64"));
    tools::run(
        library.args(["-c", "-fPIC", "-pthread"]).args(&sources).current_dir(&runtime),
        source,
    )?;

    let mut program = Command::new(compiler);
    // Reports name the line of a launch, so there is always that much debug info.
    program.arg("-g1");
    program.arg("-I").arg(&runtime).arg(files::stable_name(root.path())).arg(source);
    program.args(sources.iter().map(|source| source.with_extension("o"))).args(&options.flags);
    tools::run(program.args(["-pthread", "-lm", "-o"]).arg(output), source)
}

/// The flag that tells the runtime which executable to start for a device.
pub(crate) fn executable_macro(lanewise: &Path) -> String {
    format!("-DLANEWISE_EXECUTABLE={}", c_string(lanewise.as_os_str().as_bytes()))
}

/// Octal escapes have a fixed length, so unlike `\x` they cannot swallow the next character.
pub(crate) fn c_string(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.iter().map(|byte| format!("\\{byte:03o}")).collect::<String>())
}
