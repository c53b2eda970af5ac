//! Tunes glibc's heap for a process that lives a few milliseconds, of which page faults would take a sixth.

/// Grows the heap in large steps, and keeps freed memory for reuse, even the large tables of a large function.
///
/// Asking for a huge page saves faults, but on a virtual machine it can cost more than it saves.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prepare() {
    const MIB: i32 = 1 << 20;

    // SAFETY: these calls only set thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 * MIB);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 * MIB);
        libc::mallopt(libc::M_TOP_PAD, 6 * MIB);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare() {}
