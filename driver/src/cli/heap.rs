//! Tunes glibc's heap for a process that lives a few milliseconds, of which page faults would take a sixth.

/// Keeps freed memory for reuse, and moves on to a huge page where the kernel offers one.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prepare() {
    const HUGE_PAGE: usize = 2 << 20;
    /// More than the heap has left, so that it grows.
    const PROBE: usize = 256 << 10;

    // SAFETY: these calls only set thresholds, advise the kernel, and allocate memory that nothing touches.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * HUGE_PAGE as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 * HUGE_PAGE as i32);
        libc::mallopt(libc::M_TOP_PAD, 3 * HUGE_PAGE as i32);
        // The padding grows in place up to the next untouched huge page, from which later allocations then come.
        let padding = libc::malloc(PROBE);
        let boundary = (padding.addr() + 2 * PROBE).next_multiple_of(HUGE_PAGE);
        libc::madvise(padding.with_addr(boundary), HUGE_PAGE, libc::MADV_HUGEPAGE);
        std::hint::black_box(libc::realloc(padding, boundary - padding.addr()));
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare() {}
