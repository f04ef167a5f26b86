//! Symbols, as the source spells them.

use cpp_demangle::DemangleOptions;

/// `lanewise cuda` adds a dot and a number to the names that must differ between the sources of one code object.
pub(super) fn unsuffixed(symbol: &str) -> &str {
    symbol
        .rsplit_once('.')
        .filter(|(_, suffix)| suffix.len() == 16)
        .map_or(symbol, |(name, _)| name)
}

/// The name without its parameters.
pub(super) fn readable(symbol: &str) -> String {
    let symbol = unsuffixed(symbol);
    // The demangler also takes bare type names, and would turn a kernel called `f` into `float`.
    let mangled = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    let options = DemangleOptions::new().no_params().no_return_type();
    mangled.and_then(|it| it.demangle_with_options(&options).ok()).unwrap_or_else(|| symbol.into())
}
