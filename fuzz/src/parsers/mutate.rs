//! Damages a file. Text is changed by whole words and lines, which gets past the lexer to the deeper checks.

use crate::random::Random;

const EXTREME_NUMBERS: [&str; 14] = [
    "0",
    "1",
    "-1",
    "3",
    "31",
    "64",
    "255",
    "65536",
    "2147483647",
    "4294967295",
    "0x80000000",
    "1099511627776",
    "9223372036854775807",
    "18446744073709551615",
];

/// Makes one small change.
pub fn mutate(input: &[u8], random: &mut Random) -> Vec<u8> {
    match input {
        [] => Vec::new(),
        [0x7f, b'E', b'L', b'F', ..] => overwrite_field(input, random),
        _ if random.one_in(4) => rearrange(input.split_inclusive(|&byte| byte == b'\n').collect(), random),
        _ => {
            let words = input.chunk_by(|&a, &b| is_in_word(a) && is_in_word(b)).collect();
            if random.one_in(3) { rearrange(words, random) } else { replace_word(words, random) }
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn overwrite_field(input: &[u8], random: &mut Random) -> Vec<u8> {
    let width = random.pick(&[1, 2, 4, 8]);
    let start = random.below(input.len()) / width * width;
    let choices = [0, 1, u64::MAX, u64::MAX >> (65 - 8 * width), random.bits() % 64, random.bits()];
    let mut output = input.to_vec();
    for (byte, new) in output[start..].iter_mut().zip(random.pick(&choices).to_le_bytes()).take(width) {
        *byte = new;
    }
    output
}

/// Drops a few pieces, or copies them elsewhere.
fn rearrange(mut pieces: Vec<&[u8]>, random: &mut Random) -> Vec<u8> {
    let start = random.below(pieces.len());
    let end = pieces.len().min(start + random.pick(&[1, 1, 2, 3, 5, 9]));
    if random.one_in(2) {
        pieces.drain(start..end);
    } else {
        let (copy, place) = (pieces[start..end].to_vec(), random.below(pieces.len()));
        pieces.splice(place..place, copy);
    }
    pieces.concat()
}

/// Puts an extreme number for a number, or for any other word one of its kind from the same file.
fn replace_word(mut words: Vec<&[u8]>, random: &mut Random) -> Vec<u8> {
    let visible: Vec<usize> = (0..words.len()).filter(|&index| !words[index][0].is_ascii_whitespace()).collect();
    if !visible.is_empty() {
        let victim = random.pick(&visible);
        let first = words[victim][0];
        words[victim] = if first.is_ascii_digit() {
            random.pick(&EXTREME_NUMBERS).as_bytes()
        } else {
            let others = (0..8).map(|_| words[random.pick(&visible)]);
            others.filter(|word| is_in_word(word[0]) == is_in_word(first)).last().unwrap_or_default()
        };
    }
    words.concat()
}
