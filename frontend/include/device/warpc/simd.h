// The SIMD intrinsics, which work on the two halves or the four bytes of a word.
//
// All lanes are done at once, as in Warren, "Hacker's Delight", chapter 2: their top bits are left out of a sum, so
// that no carry crosses, and put back by logic. A test leaves its answer in each lane's top bit.

template <int bits> struct __warpc_lanes {
  static constexpr unsigned ones = bits == 8 ? 0x01010101u : 0x00010001u, tops = ones << (bits - 1);

  // Fills each lane with its top bit.
  static __forceinline__ unsigned mask(unsigned test) { return __warpc_permute(test, 0, bits == 8 ? 0xba98 : 0xbb99); }
  static __forceinline__ unsigned flag(unsigned test) { return test >> (bits - 1) & ones; }
  static __forceinline__ unsigned choose(unsigned test, unsigned a, unsigned b) { return b ^ ((a ^ b) & mask(test)); }

  static __forceinline__ unsigned differ(unsigned a, unsigned b) { return (((a ^ b) & ~tops) + ~tops) | (a ^ b); }
  static __forceinline__ unsigned less(unsigned a, unsigned b, bool is_signed) {
    unsigned borrow = ~((a | tops) - (b & ~tops));
    return (is_signed ? a & ~b : ~a & b) | (~(a ^ b) & borrow);
  }

  static __forceinline__ unsigned add(unsigned a, unsigned b) { return ((a & ~tops) + (b & ~tops)) ^ ((a ^ b) & tops); }
  static __forceinline__ unsigned sub(unsigned a, unsigned b) { return ((a | tops) - (b & ~tops)) ^ ((a ^ ~b) & tops); }
  static __forceinline__ unsigned half_difference(unsigned a, unsigned b) { return ((a ^ b) & ~ones) >> 1; }

  // Where `overflow` holds, the extreme on the side of a's sign takes the place of the result.
  static __forceinline__ unsigned saturate(unsigned overflow, unsigned a, unsigned result) {
    return choose(overflow, mask(a) ^ ~tops, result);
  }
};

#define WARPC_SIMD(name, result) \
  __forceinline__ unsigned __v##name##2(unsigned a, unsigned b = 0) { using L = __warpc_lanes<16>; return result; } \
  __forceinline__ unsigned __v##name##4(unsigned a, unsigned b = 0) { using L = __warpc_lanes<8>; return result; }
#define WARPC_TEST(name, test) WARPC_SIMD(cmp##name, L::mask(test)) WARPC_SIMD(set##name, L::flag(test))
#define WARPC_ORDERED(sign, is_signed) \
  WARPC_TEST(lt##sign, L::less(a, b, is_signed)) \
  WARPC_TEST(gt##sign, L::less(b, a, is_signed)) \
  WARPC_TEST(ge##sign, ~L::less(a, b, is_signed)) \
  WARPC_TEST(le##sign, ~L::less(b, a, is_signed)) \
  WARPC_SIMD(min##sign, L::choose(L::less(a, b, is_signed), a, b)) \
  WARPC_SIMD(max##sign, L::choose(L::less(a, b, is_signed), b, a))
WARPC_TEST(ne, L::differ(a, b))
WARPC_TEST(eq, ~L::differ(a, b))
WARPC_ORDERED(s, true)
WARPC_ORDERED(u, false)

WARPC_SIMD(add, L::add(a, b))
WARPC_SIMD(sub, L::sub(a, b))
WARPC_SIMD(addus, L::add(a, b) | L::mask((a & b) | ((a | b) & ~L::add(a, b))))
WARPC_SIMD(subus, L::sub(a, b) & ~L::mask(L::less(a, b, false)))
WARPC_SIMD(addss, L::saturate(~(a ^ b) & (a ^ L::add(a, b)), a, L::add(a, b)))
WARPC_SIMD(subss, L::saturate((a ^ b) & (a ^ L::sub(a, b)), a, L::sub(a, b)))

// Only the least number is still negative once it is negated.
WARPC_SIMD(neg, L::sub(0, a))
WARPC_SIMD(negss, L::sub(0, a) - L::flag(a & L::sub(0, a)))
WARPC_SIMD(abs, (a ^ L::mask(a)) + L::flag(a))
WARPC_SIMD(absss, (a ^ L::mask(a)) + L::flag(a & ((a & ~L::tops) + ~L::tops)))

WARPC_SIMD(haddu, (a & b) + L::half_difference(a, b))
WARPC_SIMD(avgu, (a | b) - L::half_difference(a, b))
#undef WARPC_SIMD
#undef WARPC_TEST
#undef WARPC_ORDERED

__warpc_op("absdiff4") unsigned __vabsdiffu4(unsigned a, unsigned b);
__warpc_op("sad4") unsigned __warpc_sad4(unsigned a, unsigned b, unsigned sum);
__forceinline__ unsigned __vsadu4(unsigned a, unsigned b) { return __warpc_sad4(a, b, 0); }
__forceinline__ unsigned __vabsdiffu2(unsigned a, unsigned b) { return __vmaxu2(a, b) - __vminu2(a, b); }
__forceinline__ unsigned __vsadu2(unsigned a, unsigned b) { return __dp2a_lo(__vabsdiffu2(a, b), 0x0101u, 0u); }

// Flipping the top bits turns signed lanes into unsigned ones in the same order. An average rounds away from zero.
#define WARPC_SIGNED(count, bits) \
  __forceinline__ unsigned __vabsdiffs##count(unsigned a, unsigned b) { \
    return __vabsdiffu##count(a ^ __warpc_lanes<bits>::tops, b ^ __warpc_lanes<bits>::tops); \
  } \
  __forceinline__ unsigned __vsads##count(unsigned a, unsigned b) { \
    return __vsadu##count(a ^ __warpc_lanes<bits>::tops, b ^ __warpc_lanes<bits>::tops); \
  } \
  __forceinline__ unsigned __vavgs##count(unsigned a, unsigned b) { \
    using L = __warpc_lanes<bits>; \
    unsigned floor = __vhaddu##count(a ^ L::tops, b ^ L::tops); \
    return (floor + ((a ^ b) & L::flag(floor))) ^ L::tops; \
  }
WARPC_SIGNED(2, 16)
WARPC_SIGNED(4, 8)
#undef WARPC_SIGNED
