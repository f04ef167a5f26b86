//! Turns the linker's complaints about missing helpers into advice.

use std::collections::BTreeSet;

use regex::Regex;

use crate::Error;

const DOUBLE: &str = "needs `double`, which the device does not have: use `float`, and give \
    literals an f suffix (`x * 0.5f`, not `x * 0.5`)";
const HEAP: &str = "needs a heap, which the device does not have: pass a buffer as an argument, \
    or use a local or `__shared__` array";
const WIDE_ATOMIC: &str = "needs a 64-bit atomic, which the device does not have: use a 32-bit \
    one, or `atomicAdd` on `unsigned long long`";

/// Replaces a linker's error by a clearer one, where there is one.
pub(crate) fn explain(error: Error) -> Error {
    let Error::Refused { path, diagnostics } = &error else { return error };
    if diagnostics.contains("invalid linker name") || diagnostics.contains("unable to execute") {
        return Error::MissingTool { tool: "ld.lld".into(), packages: "lld" };
    }
    let undefined = Regex::new(r"undefined (?:hidden )?symbol: (.+)\n>>> referenced by (\S+:\d+)?")
        .expect("the pattern is valid");
    let problems: BTreeSet<_> = (undefined.captures_iter(diagnostics))
        .map(|found| {
            let place = found.get(2).map_or(path.to_string_lossy(), |place| place.as_str().into());
            format!("{place} {}", advice(&found[1]))
        })
        .collect();
    if problems.is_empty() { error } else { Error::Unsupported(Vec::from_iter(problems).join("\n")) }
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
        format!("needs `{symbol}`, which the device library does not have: define it in the kernel's source")
    }
}
