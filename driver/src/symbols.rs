//! Mangled names, as people and the front end read them.

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

fn demangled_with(symbol: &str, options: DemangleOptions) -> String {
    const DEPTH: u32 = 512;
    // The linker tells internal symbols apart by what follows a `$`.
    let symbol = symbol.split('$').next().filter(|before| !before.is_empty()).unwrap_or(symbol);
    let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(DEPTH)).ok();
    let parsed = parsed.filter(|_| symbol.starts_with("_Z"));
    let text = parsed.and_then(|parsed| parsed.demangle_with_options(&options.recursion_limit(DEPTH)).ok());
    text.unwrap_or_else(|| symbol.to_owned())
}

/// The whole declaration: `void scale<float>(float*, int)`.
pub fn declaration(symbol: &str) -> String {
    demangled_with(symbol, DemangleOptions::new())
}

/// The qualified name with its template arguments: `scale<float>`.
pub fn name(symbol: &str) -> String {
    demangled_with(symbol, DemangleOptions::new().no_params().no_return_type())
}
