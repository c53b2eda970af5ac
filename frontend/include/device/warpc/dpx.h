// The intrinsics for dynamic programming ("DPX"): minima and maxima that are fused with a further step.

// `pick` is the minimum or maximum of two operands, and `add` their wrapping sum.
#define WARPC_FUSED(name, kind, T, pick, add) \
  __forceinline__ T __vi##name##3_##kind(T a, T b, T c) { return pick(pick(a, b), c); } \
  __forceinline__ T __viadd##name##_##kind(T a, T b, T c) { return pick(T(add(a, b)), c); }

// `greater` is the maximum, which clamps the result at zero.
#define WARPC_RECTIFIED(name, kind, T, pick, greater) \
  __forceinline__ T __vi##name##_##kind##_relu(T a, T b) { return greater(pick(a, b), 0); } \
  __forceinline__ T __vi##name##3_##kind##_relu(T a, T b, T c) { return greater(__vi##name##3_##kind(a, b, c), 0); } \
  __forceinline__ T __viadd##name##_##kind##_relu(T a, T b, T c) { \
    return greater(__viadd##name##_##kind(a, b, c), 0); \
  }

// These also say whether the first operand won. It wins a tie.
#define WARPC_WINNER(name, kind, T) \
  __forceinline__ T __vib##name##_##kind(T a, T b, bool *is_first) { \
    *is_first = name(a, b) == a; \
    return name(a, b); \
  }
#define WARPC_WINNERS(name, kind, pick) \
  __forceinline__ unsigned __vib##name##_##kind(unsigned a, unsigned b, bool *high_is_first, bool *low_is_first) { \
    unsigned result = pick(a, b); \
    *high_is_first = result >> 16 == a >> 16; \
    *low_is_first = (result & 0xffff) == (a & 0xffff); \
    return result; \
  }

__warpc_op("add") unsigned __warpc_wrapping_add(unsigned a, unsigned b);

#define WARPC_DPX(name) \
  WARPC_FUSED(name, s32, int, name, __warpc_wrapping_add) \
  WARPC_FUSED(name, u32, unsigned, name, __warpc_wrapping_add) \
  WARPC_FUSED(name, s16x2, unsigned, __v##name##s2, __vadd2) \
  WARPC_FUSED(name, u16x2, unsigned, __v##name##u2, __vadd2) \
  WARPC_RECTIFIED(name, s32, int, name, max) \
  WARPC_RECTIFIED(name, s16x2, unsigned, __v##name##s2, __vmaxs2) \
  WARPC_WINNER(name, s32, int) \
  WARPC_WINNER(name, u32, unsigned) \
  WARPC_WINNERS(name, s16x2, __v##name##s2) \
  WARPC_WINNERS(name, u16x2, __v##name##u2)
WARPC_DPX(min)
WARPC_DPX(max)
#undef WARPC_DPX
#undef WARPC_FUSED
#undef WARPC_RECTIFIED
#undef WARPC_WINNER
#undef WARPC_WINNERS
