//! From a file's bytes to its text, with words for what editors and slides do to a program.

use std::borrow::Cow;
use std::io;

/// The text without its byte-order mark. Bytes that are not UTF-8 become replacement characters.
pub fn decode(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    if matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, 0, ..] | [_, 0, _, 0, ..]) {
        return Err(io::Error::other("it is UTF-16; save it as UTF-8"));
    }
    // Such a file would read as one line, and a comment at its top would hide all of it.
    if !bytes.contains(&b'\n') && bytes.trim_ascii_end().contains(&b'\r') {
        return Err(io::Error::other("its lines end in CR alone; save it with LF or CRLF"));
    }
    Ok(String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)))
}

/// What to say of a character that only looks like one that programs use.
pub fn explain_lookalike(character: char) -> Option<String> {
    Some(match character {
        '\u{2018}' | '\u{2019}' | '\u{201c}' | '\u{201d}' => {
            format!("curly quote `{character}`, as slides and word processors make; use a straight quote")
        }
        '\u{2013}' | '\u{2014}' | '\u{2212}' => format!("typographic dash `{character}`; use `-`"),
        '\u{a0}' => "non-breaking space; use a plain space".into(),
        '\u{fffd}' => "a byte that is not UTF-8 outside a comment; save the file as UTF-8".into(),
        _ => return None,
    })
}
