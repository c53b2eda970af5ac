//! The simulator refutes a claim of the analyses when a kernel breaks the promise that it rests on.

use crate::routes;

fn answers(attributes: &str, body: &str) -> String {
    let parameters = "const int *in, int *__restrict__ out, int *__restrict__ scratch, int, char, Extra, int *, int";
    let source = format!("struct Extra {{ int words[8]; }}; __global__ void {attributes} k({parameters}) {{ {body} }}");
    routes().run(&source, 0).to_string()
}

#[test]
fn false_known_bits_are_caught() {
    let found = answers("__launch_bounds__(32)", "out[threadIdx.x] = 1;");
    assert!(found.contains("is known to have zeros 0xffffffe0"), "{found}");
}

#[test]
fn false_independence_is_caught() {
    let found = answers("", "out[128 + threadIdx.x] = 1; scratch[threadIdx.x] += 2;");
    assert!(found.contains("alias analysis keeps this access from an earlier one"), "{found}");
}

#[test]
fn lanes_need_not_meet_after_a_cycle_with_two_entries() {
    let body = "int x = threadIdx.x, left = 9;
        if (x & 1) goto second;
        first: out[x] += 1; if (--left < (x & 7)) goto done;
        if (in[left] & 1) goto done;
        second: out[x] *= 3; if (in[x + left] & 2) out[x] ^= 5; goto first;
        done: out[x] += __shfl_sync(~0u, left, 25);";
    let found = answers("", body);
    assert!(!found.contains("error"), "{found}");
}
