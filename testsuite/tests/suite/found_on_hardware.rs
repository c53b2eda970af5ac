//! Wrong results that the fuzzer saw on a GPU and that no simulator shows. These tests look for the remedy in the code.

use libtest_mimic::Trial;

use crate::project::Project;
use crate::support::{Outcome, trials};

pub fn trials() -> Vec<Trial> {
    trials!["found_on_hardware":
        a_warp_is_gathered_after_a_break,
        a_half_is_widened_by_a_move,
    ]
}

/// Lanes that wait at an inner `BSYNC` for others that `BREAK` may not be with the warp after the outer one.
fn a_warp_is_gathered_after_a_break() -> Outcome {
    let source = "__global__ void k(volatile int *p) {
        switch (p[threadIdx.x]) {
            case 1: p[1] = p[2];
            case 3: p[3] = p[7] + p[8];
            case 4: p[4] = p[8] + p[9];
            case 6: p[5] = p[9] + p[10]; break;
            case 8: p[6] = 1;
        }
        p[threadIdx.x] = __shfl_sync(~0u, p[threadIdx.x], 5); }";
    let listing = Project::new(&[("k.cu", source)])?.warpc("k.cu --emit=sass")?;
    let (_, after_joining) = listing.rsplit_once("BSYNC").ok_or("no join")?;
    assert!(listing.contains("BREAK") && after_joining.contains("WARPSYNC"), "{listing}");
    Ok(())
}

/// After `cvt.u32.u16`, ptxas 13.0 computes with the lower half twice.
fn a_half_is_widened_by_a_move() -> Outcome {
    let source = "#include <cuda_fp16.h>
        __global__ void k(__half2 *p, float x) { *p = __hadd2(*p, __halves2half2(__float2half(x), __float2half(0))); }";
    let ptx = Project::new(&[("k.cu", source)])?.warpc("k.cu -ptx -o -")?;
    assert!(ptx.contains(", 0};") && !ptx.contains("cvt.u32.u16"), "{ptx}");
    Ok(())
}
