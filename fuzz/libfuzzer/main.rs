//! Lets libFuzzer drive the parser whose file extension is in the environment variable `PARSER`.

#![no_main]

#[path = "../src/parsers/mod.rs"]
mod parsers;
#[path = "../src/random.rs"]
mod random;

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use parsers::Parser;

static PARSER: LazyLock<Parser> = LazyLock::new(|| {
    let wanted = std::env::var("PARSER").unwrap_or_default();
    Parser::ALL.into_iter().find(|parser| parser.extension() == wanted).expect("PARSER is cu, ir, ptx, sass or cubin")
});

fuzz_target!(|input: &[u8]| {
    PARSER.accepts(input);
});

fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = random::Random(seed.into());
    if random.one_in(3) {
        return fuzzer_mutate(buffer, size, max_size);
    }
    let mutant = parsers::mutate(&buffer[..size], &mut random);
    let size = mutant.len().min(max_size);
    buffer[..size].copy_from_slice(&mutant[..size]);
    size
});
