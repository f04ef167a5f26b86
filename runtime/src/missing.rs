//! Turns the tools' complaints about what the device lacks into advice.

use std::collections::BTreeSet;

use regex::Regex;

use crate::Error;

const LONG_DOUBLE: &str = "needs `long double`, which the device does not have: use `double`";
const HEAP: &str = "needs a heap, which only a whole CUDA program has: pass a buffer as an argument, \
    use a local or `__shared__` array, or build with `lanewise cuda`";
const WIDE_ATOMIC: &str =
    "needs a built-in atomic that the device does not have: use `atomicAdd` and its kin";

const HOST_CODE: &str = "launches a kernel with `<<<…>>>`, but `lanewise cc` takes device code only: \
    build a whole program with `lanewise cuda`, or run it with `lanewise run` and no `--kernel`";

/// A whole CUDA program fails with errors that do not say what to do.
pub(crate) fn explain_host_code(error: Error, source: &[u8]) -> Error {
    let launch = regex::bytes::Regex::new(r"[\w>]\s*<<<[^;]+>>>").expect("the pattern is valid");
    match error {
        Error::Refused { path, diagnostics } if launch.is_match(source) => {
            Error::Unsupported { advice: format!("{} {HOST_CODE}", path.display()), diagnostics }
        }
        error => error,
    }
}

/// The symbols that a linker's error calls undefined.
pub(crate) fn undefined_symbols(error: &Error) -> BTreeSet<&str> {
    let Error::Refused { diagnostics, .. } = error else { return BTreeSet::new() };
    let undefined =
        Regex::new(r"undefined (?:hidden )?symbol: (.+)").expect("the pattern is valid");
    undefined.captures_iter(diagnostics).map(|found| found.extract::<1>().1[0]).collect()
}

/// Replaces a linker's error by a clearer one, where there is one.
pub(crate) fn explain(error: Error) -> Error {
    explain_with(error, advice)
}

/// Like [`explain`], with the caller's advice for each undefined symbol.
pub(crate) fn explain_with(error: Error, advice: impl Fn(&str) -> String) -> Error {
    let Error::Refused { path, diagnostics } = &error else { return error };
    if diagnostics.contains("invalid linker name") || diagnostics.contains("unable to execute") {
        return Error::MissingTool { tool: "ld.lld".into(), packages: "lld" };
    }
    let problems: BTreeSet<_> = (undefined_symbols(&error).into_iter())
        .map(|symbol| format!("{} {}", path.display(), advice(symbol)))
        .collect();
    if problems.is_empty() { error } else { Error::unsupported(problems) }
}

fn advice(symbol: &str) -> String {
    // The compiler's helpers carry their types in their names: `tf` is long double.
    let is_helper = symbol.starts_with("__") && !symbol.contains('(');
    if is_helper && symbol.contains("tf") {
        LONG_DOUBLE.into()
    } else if symbol.starts_with("operator ") || ["malloc", "calloc", "free"].contains(&symbol) {
        HEAP.into()
    } else if symbol.starts_with("__atomic_") {
        WIDE_ATOMIC.into()
    } else {
        format!(
            "needs `{symbol}`, which the device library does not have: define it in the kernel's source"
        )
    }
}
