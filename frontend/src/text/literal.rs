//! The values of number, character and string literals.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number<'a> {
    Integer {
        value: u64,
        is_unsigned: bool,
        /// How many `l`s the suffix has.
        longs: usize,
        is_decimal: bool,
    },
    Float(f32),
    Double(f64),
    /// A number with a suffix that starts with an underscore, split before it.
    UserDefined(&'a str, &'a str),
}

pub fn number(spelling: &str) -> Result<Number<'_>, String> {
    if let Some(at) = spelling.find('_') {
        return Ok(Number::UserDefined(&spelling[..at], &spelling[at..]));
    }
    let plain_decimal = !spelling.starts_with('0') || spelling.len() == 1;
    if let (true, Ok(value)) = (plain_decimal, spelling.parse()) {
        return Ok(Number::Integer { value, is_unsigned: false, longs: 0, is_decimal: true });
    }
    let text = spelling.replace('\'', "").to_ascii_lowercase();
    let invalid = || format!("invalid number `{spelling}`");
    let hex_digits = text.strip_prefix("0x");
    if text.contains(['.', if hex_digits.is_some() { 'p' } else { 'e' }]) {
        let is_float = text.ends_with('f');
        let digits = text.strip_suffix(['f', 'l']).unwrap_or(&text);
        let number = match (digits.strip_prefix("0x"), is_float) {
            (Some(hex), true) => hex_float(hex).map(|value| Number::Float(value as f32)),
            (Some(hex), false) => hex_float(hex).map(Number::Double),
            (None, true) => digits.parse().ok().map(Number::Float),
            (None, false) => digits.parse().ok().map(Number::Double),
        };
        return number.ok_or_else(invalid);
    }
    let (radix, rest) = match (hex_digits, text.strip_prefix("0b")) {
        (Some(rest), _) => (16, rest),
        (_, Some(rest)) => (2, rest),
        _ => (if text.starts_with('0') { 8 } else { 10 }, text.as_str()),
    };
    let (digits, suffix) = rest.split_at(rest.find(|c: char| !c.is_digit(radix)).unwrap_or(rest.len()));
    if digits.is_empty() || !matches!(suffix, "" | "u" | "l" | "ul" | "lu" | "ll" | "ull" | "llu") {
        return Err(invalid());
    }
    let value = u64::from_str_radix(digits, radix).map_err(|_| format!("`{spelling}` does not fit in 64 bits"))?;
    let longs = suffix.matches('l').count();
    Ok(Number::Integer { value, is_unsigned: suffix.contains('u'), longs, is_decimal: radix == 10 })
}

fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let mut exponent = exponent.parse::<i32>().ok()?.clamp(-5000, 5000);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    exponent -= 4 * fraction.len().min(1000) as i32;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits that do not fit only decide ties.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // In two steps, since 2^exponent alone may be out of range.
    let half = exponent / 2;
    Some(if mantissa == 0 { 0.0 } else { mantissa as f64 * 2f64.powi(half) * 2f64.powi(exponent - half) })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Narrow,
    Utf16,
    Utf32,
    Wide,
}

impl Encoding {
    pub fn of(literal: &str) -> Encoding {
        match literal.as_bytes() {
            [b'u', b'8', ..] => Encoding::Narrow,
            [b'u', ..] => Encoding::Utf16,
            [b'U', ..] => Encoding::Utf32,
            [b'L', ..] => Encoding::Wide,
            _ => Encoding::Narrow,
        }
    }

    fn push(self, c: char, units: &mut Vec<u32>) {
        match self {
            Encoding::Narrow => units.extend(c.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
            Encoding::Utf16 => units.extend(c.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit))),
            Encoding::Utf32 | Encoding::Wide => units.push(c.into()),
        }
    }
}

/// Appends the code units of a string or character literal.
pub fn decode(literal: &str, encoding: Encoding, units: &mut Vec<u32>) -> Result<(), String> {
    let quote = literal.find(['"', '\'']).unwrap_or(0);
    let inside = &literal[quote + 1..literal.len() - 1];
    if literal[..quote].ends_with('R') {
        let delimiter = inside.find('(').unwrap_or(0) + 1;
        let raw = inside.get(delimiter..inside.len().saturating_sub(delimiter)).unwrap_or("");
        raw.replace("\r\n", "\n").chars().for_each(|c| encoding.push(c, units));
        return Ok(());
    }
    let mut chars = inside.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            encoding.push(c, units);
            continue;
        }
        let escape = chars.next().unwrap_or('\\');
        let mut digits = |mut value: u32, radix: u32, most: usize| {
            for _ in 0..most {
                let Some(digit) = chars.next_if(|c| c.is_digit(radix)).and_then(|c| c.to_digit(radix)) else { break };
                value = value.wrapping_mul(radix).wrapping_add(digit);
            }
            value
        };
        match escape {
            '\n' => {}
            '\r' => drop(chars.next_if_eq(&'\n')),
            'a' => units.push(7),
            'b' => units.push(8),
            't' => units.push(9),
            'n' => units.push(10),
            'v' => units.push(11),
            'f' => units.push(12),
            'r' => units.push(13),
            'e' => units.push(27),
            'x' => units.push(digits(0, 16, usize::MAX)),
            '0'..='7' => units.push(digits(u32::from(escape) - u32::from('0'), 8, 2)),
            'u' | 'U' => {
                let code = digits(0, 16, if escape == 'u' { 4 } else { 8 });
                encoding.push(char::from_u32(code).ok_or("invalid universal character name")?, units);
            }
            other => encoding.push(other, units),
        }
    }
    Ok(())
}

/// The value of a character literal, and whether it holds several characters.
pub fn character(literal: &str) -> Result<(i64, bool), String> {
    let encoding = Encoding::of(literal);
    let mut units = Vec::new();
    decode(literal, encoding, &mut units)?;
    match (encoding, units.as_slice()) {
        (_, []) => Err("empty character literal".into()),
        (Encoding::Narrow, &[unit]) => Ok((i64::from(unit as i8), false)),
        (Encoding::Narrow, _) => Ok((units.iter().fold(0, |all, &unit| all << 8 | (unit & 0xff) as i32).into(), true)),
        (_, &[unit, ..]) => Ok((unit.into(), false)),
    }
}

/// Writes text as a string literal.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

pub fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers() {
        let integer = |value, is_unsigned, longs, is_decimal| Number::Integer { value, is_unsigned, longs, is_decimal };
        assert_eq!(number("1'000ULL"), Ok(integer(1000, true, 2, true)));
        assert_eq!(number("0xfe"), Ok(integer(254, false, 0, false)));
        assert_eq!(number("017"), Ok(integer(15, false, 0, false)));
        assert_eq!(number("0x1.8p-1f"), Ok(Number::Float(0.75)));
        assert_eq!(number("0x1p-1074"), Ok(Number::Double(f64::from_bits(1))));
        assert!(number("09").is_err());
        assert!(number("18446744073709551616").is_err());
    }

    #[test]
    fn escapes() {
        let mut units = Vec::new();
        decode(r#""\x41\101\u00e9\n""#, Encoding::Narrow, &mut units).unwrap();
        assert_eq!(units, [65, 65, 0xc3, 0xa9, 10]);
        assert_eq!(character(r"'\xff'"), Ok((-1, false)));
    }
}
