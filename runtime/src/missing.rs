//! Turns the tools' complaints about what the device lacks into advice.

use std::collections::BTreeSet;
use std::process::Command;

use regex::Regex;

use crate::{Error, tools};

const DOUBLE: &str = "needs `double`, which the device does not have: use `float`, and give \
    literals an f suffix (`x * 0.5f`, not `x * 0.5`)";
const HEAP: &str = "needs a heap, which the device does not have: pass a buffer as an argument, \
    or use a local or `__shared__` array";
const WIDE_ATOMIC: &str = "needs a 64-bit atomic, which the device does not have: use a 32-bit \
    one, or `atomicAdd` on `unsigned long long`";

const HOST_CODE: &str = "launches a kernel with `<<<…>>>`, but may hold device code only: remove the host code \
    and its includes, and launch with `lanewise run`, or from a C program with <lanewise.h>";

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

/// Replaces a linker's error by a clearer one, where there is one. `compile` is the command that made the object.
pub(crate) fn explain(error: Error, compile: &mut Command) -> Error {
    let Error::Refused { path, diagnostics } = &error else { return error };
    if diagnostics.contains("invalid linker name") || diagnostics.contains("unable to execute") {
        return Error::MissingTool { tool: "ld.lld".into(), packages: "lld" };
    }
    let undefined =
        Regex::new(r"undefined (?:hidden )?symbol: (.+)").expect("the pattern is valid");
    let problems: BTreeSet<_> = (undefined.captures_iter(diagnostics))
        .map(|found| format!("{} {}", path.display(), advice(&found[1])))
        .collect();
    if problems.is_empty() {
        return error;
    }
    // The linker's line numbers are wrong on RISC-V, but the compiler can point at each promotion.
    let promotions = problems
        .iter()
        .any(|problem| problem.ends_with(DOUBLE))
        .then(|| tools::run(compile.arg("-Wdouble-promotion"), path));
    Error::Unsupported {
        advice: Vec::from_iter(problems).join("\n"),
        diagnostics: promotions.and_then(Result::ok).unwrap_or_default(),
    }
}

fn advice(symbol: &str) -> String {
    // The compiler's helpers carry their types in their names: `df` is double and `tf` long double.
    let is_helper = symbol.starts_with("__") && !symbol.contains('(');
    if is_helper && (symbol.contains("df") || symbol.contains("tf")) {
        DOUBLE.into()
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
