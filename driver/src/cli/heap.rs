//! Tunes glibc's heap for a process that lives a few milliseconds, of which page faults would take a sixth.

/// Grows the heap in large steps, and keeps freed memory for reuse, even the large tables of a large function.
///
/// Asking for a huge page saves faults, but on a virtual machine it can cost more than it saves.
pub fn prepare() {
    // SAFETY: these calls only set thresholds.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        const MIB: i32 = 1 << 20;
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 * MIB);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 * MIB);
        libc::mallopt(libc::M_TOP_PAD, 6 * MIB);
    }
}

/// Takes even the largest blocks from the heap, so that each stage works in the pages that the last one freed.
///
/// This is not for commands that simulate: their large buffers of zeros cost nothing only in fresh pages.
pub fn reuse_everything() {
    // SAFETY: this call only sets a limit.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
    }
}
