//! Lets libFuzzer drive the parser whose file extension is in the environment variable `PARSER`.

#![no_main]

#[path = "../src/parsers/mod.rs"]
mod parsers;
#[path = "../src/random.rs"]
mod random;

use std::ffi::c_long;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use parsers::Parser;

static PARSER: LazyLock<Parser> = LazyLock::new(|| {
    let wanted = std::env::var("PARSER").unwrap_or_default();
    Parser::ALL.into_iter().find(|parser| parser.extension() == wanted).expect("PARSER is cu, ir, ptx, sass or cubin")
});

/// Reaching a limit takes a few seconds, and about three times as long with coverage counters.
const HANG_MICROSECONDS: c_long = 30_000_000;

static INPUT_STARTED: AtomicI64 = AtomicI64::new(0);

// The standard library has no clock for CPU time.
unsafe extern "C" {
    safe fn clock() -> c_long;
}

/// libFuzzer's own timeout counts wall time, and so takes a busy machine for a hang.
fn abort_on_hang() {
    while clock() - INPUT_STARTED.load(Ordering::Relaxed) < HANG_MICROSECONDS {
        std::thread::sleep(Duration::from_secs(1));
    }
    panic!("the parser hangs");
}

fuzz_target!(
    init: {
        std::thread::spawn(abort_on_hang);
    },
    |input: &[u8]| {
        INPUT_STARTED.store(clock(), Ordering::Relaxed);
        PARSER.accepts(input);
    }
);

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
