//! Mangled names, as people and the front end read them.

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// The letter beyond ASCII that starts the text, and how many bytes spell it. The host compiler writes one as UTF-8,
/// and our front end as `$u` and four hexadecimal digits, or `$U` and six.
fn leading_letter(text: &str) -> Option<(char, usize)> {
    let width = match text.as_bytes() {
        [b'$', b'u', ..] => 6,
        [b'$', b'U', ..] => 8,
        _ => return text.chars().next().filter(|letter| !letter.is_ascii()).map(|letter| (letter, letter.len_utf8())),
    };
    Some((char::from_u32(u32::from_str_radix(text.get(2..width)?, 16).ok()?)?, width))
}

/// Where the first such letter starts, the letter, and how many bytes spell it.
fn first_letter(text: &str) -> Option<(usize, char, usize)> {
    text.char_indices().find_map(|(start, _)| {
        let (letter, width) = leading_letter(&text[start..])?;
        Some((start, letter, width))
    })
}

/// The demangler reads only ASCII and counts bytes, so it is given a stand-in of the same length for each other letter.
fn demangled_with(symbol: &str, options: DemangleOptions) -> String {
    let mut tags = ('a'..='z').chain('A'..='Z').chain('0'..='9');
    let mut stand_ins = Vec::new();
    let mut ascii = symbol.to_owned();
    while let Some((start, letter, width)) = first_letter(&ascii) {
        let Some(tag) = tags.next() else { return symbol.to_owned() };
        let stand_in = format!("{:_<width$}", format!(".{tag}"));
        ascii = ascii.replace(&ascii[start..start + width], &stand_in);
        stand_ins.push((stand_in, letter.to_string()));
    }
    stand_ins.iter().fold(demangle_ascii(&ascii, options), |text, (stand_in, letter)| text.replace(stand_in, letter))
}

fn demangle_ascii(symbol: &str, options: DemangleOptions) -> String {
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
