#include <cuda/atomic>

#define RELAXED __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE

// buffer: words i32[7] = 0 0 -1 0 0 0 -99
// buffer: wide i64[2] = 0 -99
// buffer: reals f32[2] = 0 0
// launch: update<<<2, 8>>>(words, wide, reals)
// expect: words = 120 -120 -65536 65535 16 -5 -5
// expect: wide = -5 -5
// expect: reals = 8 -4
__global__ void update(int *words, long *wide, float *reals) {
    int t = blockIdx.x * 8 + threadIdx.x;
    __nv_atomic_add(&words[0], t, RELAXED);
    __nv_atomic_sub(&words[1], t, __NV_ATOMIC_SEQ_CST);
    __nv_atomic_and(&words[2], ~(1 << t), RELAXED);
    __nv_atomic_or(&words[3], 1 << t, RELAXED);
    __nv_atomic_xor(&words[4], t + 1, RELAXED);
    __nv_atomic_min(&words[5], t - 5, RELAXED);
    __nv_atomic_max(&words[6], -t - 5, RELAXED);
    __nv_atomic_min(&wide[0], t - 5, RELAXED);
    __nv_atomic_max(&wide[1], -t - 5, RELAXED);
    __nv_atomic_add(&reals[0], 0.5f, RELAXED);
    __nv_atomic_sub(&reals[1], 0.25f, RELAXED);
}

// buffer: word i32[1] = 5
// buffer: real f64[1] = 1.5
// buffer: byte i8[2] = -3 0
// buffer: seen i32[7]
// launch: one_at_a_time<<<1, 1>>>(word, real, byte, seen)
// expect: seen = 5 7 0 9 1 3 -3
// expect: word = 11
// expect: real = 2.5
// expect: byte = -3 -4
__global__ void one_at_a_time(int *word, double *real, signed char *byte, int *seen) {
    seen[0] = __nv_atomic_fetch_add(word, 2, RELAXED);
    seen[1] = __nv_atomic_exchange_n(word, 9, RELAXED);
    int expected = 8;
    seen[2] = __nv_atomic_compare_exchange_n(word, &expected, 10, false, __NV_ATOMIC_RELAXED, RELAXED);
    seen[3] = expected;
    seen[4] = __nv_atomic_compare_exchange_n(word, &expected, 11, true, __NV_ATOMIC_RELAXED, RELAXED);
    double next = 2.5, old;
    __nv_atomic_exchange(real, &next, &old, RELAXED);
    seen[5] = 2 * old;
    seen[6] = __nv_atomic_load_n(&byte[0], RELAXED);
    __nv_atomic_store_n(&byte[1], -4, RELAXED);
}

// A message is safe to read after acquiring what released it, and not after a relaxed load.
// buffer: mail i32[3] = 0 0 0
// launch: post<<<2, 1>>>(mail, 1)
// expect: mail = 42 1 42
// buffer: careless i32[3] = 0 0 0
// launch: post<<<2, 1>>>(careless, 0)
// finds: race
__global__ void post(int *mail, int is_careful) {
    if (blockIdx.x == 0) {
        mail[0] = 42;
        __nv_atomic_store_n(&mail[1], 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
        return;
    }
    if (is_careful) while (!__nv_atomic_load_n(&mail[1], __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE)) {}
    else while (!__nv_atomic_load_n(&mail[1], RELAXED)) {}
    mail[2] = mail[0];
}

// An exchange that fails acquires by its second order.
// buffer: letter i32[3] = 0 0 0
// launch: poll<<<2, 1>>>(letter)
// expect: letter = 42 1 42
__global__ void poll(int *letter) {
    cuda::atomic_ref<int, cuda::thread_scope_device> flag(letter[1]);
    if (blockIdx.x == 0) {
        letter[0] = 42;
        flag.store(1, cuda::memory_order_release);
        return;
    }
    int expected = 0;
    while (flag.compare_exchange_strong(expected, 0, cuda::memory_order_relaxed, cuda::memory_order_acquire)) {}
    letter[2] = letter[0];
}
