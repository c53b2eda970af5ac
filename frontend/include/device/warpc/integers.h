// Integer functions and intrinsics.

__warpc_op("pack") unsigned long long __warpc_join(unsigned low, unsigned high);

#define WARPC_EXTREMES(name, Signed) \
  __warpc_op(#name ".s") Signed name(Signed a, Signed b); \
  __warpc_op(#name ".u") unsigned Signed name(unsigned Signed a, unsigned Signed b); \
  __forceinline__ unsigned Signed name(Signed a, unsigned Signed b) { return name((unsigned Signed)a, b); } \
  __forceinline__ unsigned Signed name(unsigned Signed a, Signed b) { return name(a, (unsigned Signed)b); }
#define WARPC_ALL_EXTREMES(name) \
  WARPC_EXTREMES(name, int) \
  WARPC_EXTREMES(name, long) \
  WARPC_EXTREMES(name, long long) \
  __warpc_op(#name ".u") unsigned u##name(unsigned a, unsigned b); \
  __warpc_op(#name ".s") long long ll##name(long long a, long long b); \
  __warpc_op(#name ".u") unsigned long long ull##name(unsigned long long a, unsigned long long b);
WARPC_ALL_EXTREMES(min)
WARPC_ALL_EXTREMES(max)
#undef WARPC_EXTREMES
#undef WARPC_ALL_EXTREMES

__warpc_op("abs") int abs(int x);
__warpc_op("abs") long abs(long x);
__warpc_op("abs") long long abs(long long x);
__warpc_op("abs") long labs(long x);
__warpc_op("abs") long long llabs(long long x);

__warpc_op("popc") int __popc(unsigned x);
__warpc_op("popc") int __popcll(unsigned long long x);
__warpc_op("clz") int __clz(int x);
__warpc_op("clz") int __clzll(long long x);
__warpc_op("brev") unsigned __brev(unsigned x);
__warpc_op("brev") unsigned long long __brevll(unsigned long long x);
__forceinline__ int __ffs(int x) { return 32 - __clz(x & -(unsigned)x); }
__forceinline__ int __ffsll(long long x) { return 64 - __clzll(x & -(unsigned long long)x); }

// The position of the offset-th set bit, counting upwards from base, or downwards if offset is negative.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) && (offset -= step) == 0) return bit;
  }
  return ~0u;
}

#define WARPC_BIT_BUILTINS(suffix, T) \
  __warpc_op("popc") int __builtin_popcount##suffix(T x); \
  __warpc_op("clz") int __builtin_clz##suffix(T x); \
  __forceinline__ constexpr int __builtin_ctz##suffix(T x) { return __builtin_popcount##suffix(~x & (x - 1)); } \
  __forceinline__ constexpr int __builtin_ffs##suffix(T x) { return x == 0 ? 0 : __builtin_ctz##suffix(x) + 1; } \
  __forceinline__ constexpr int __builtin_parity##suffix(T x) { return __builtin_popcount##suffix(x) & 1; }
WARPC_BIT_BUILTINS(, unsigned)
WARPC_BIT_BUILTINS(l, unsigned long)
WARPC_BIT_BUILTINS(ll, unsigned long long)
#undef WARPC_BIT_BUILTINS

__warpc_op("prmt") unsigned __warpc_permute(unsigned low, unsigned high, unsigned selector);
__forceinline__ constexpr unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  return __warpc_permute(low, high, selector & 0x7777);
}
__forceinline__ constexpr unsigned short __builtin_bswap16(unsigned short x) { return __warpc_permute(x, 0, 0x01); }
__forceinline__ constexpr unsigned __builtin_bswap32(unsigned x) { return __warpc_permute(x, 0, 0x0123); }
__forceinline__ constexpr unsigned long __builtin_bswap64(unsigned long x) {
  return __warpc_join(__builtin_bswap32(x >> 32), __builtin_bswap32(x));
}
__forceinline__ unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__forceinline__ unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__forceinline__ unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

__warpc_op("funnel.l") unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift);
__warpc_op("funnel.r") unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift);
__forceinline__ unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift >= 32 ? low : __funnelshift_l(low, high, shift);
}
__forceinline__ unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift >= 32 ? high : __funnelshift_r(low, high, shift);
}

__warpc_op("mulhi.s") int __mulhi(int a, int b);
__warpc_op("mulhi.u") unsigned __umulhi(unsigned a, unsigned b);
__warpc_op("mulhi.s") long long __mul64hi(long long a, long long b);
__warpc_op("mulhi.u") unsigned long long __umul64hi(unsigned long long a, unsigned long long b);
__forceinline__ int __mul24(int a, int b) { return (unsigned)(a << 8 >> 8) * (unsigned)(b << 8 >> 8); }
__forceinline__ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }

__forceinline__ int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
__forceinline__ int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
__forceinline__ unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
__forceinline__ unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }
__warpc_op("sad.s") unsigned __sad(int a, int b, unsigned sum);
__warpc_op("sad.u") unsigned __usad(unsigned a, unsigned b, unsigned sum);

__warpc_op("dp4a.s.s") int __dp4a(int a, int b, int sum);
__warpc_op("dp4a.u.u") unsigned __dp4a(unsigned a, unsigned b, unsigned sum);
__forceinline__ int __dp4a(char4 a, char4 b, int sum) { return __dp4a((int &)a, (int &)b, sum); }
__forceinline__ unsigned __dp4a(uchar4 a, uchar4 b, unsigned sum) { return __dp4a((unsigned &)a, (unsigned &)b, sum); }
#define WARPC_DP2A(name, half) \
  __warpc_op("dp2a." #half ".s") int name(int a, int b, int sum); \
  __warpc_op("dp2a." #half ".u") unsigned name(unsigned a, unsigned b, unsigned sum); \
  __forceinline__ int name(short2 a, char4 b, int sum) { return name((int &)a, (int &)b, sum); } \
  __forceinline__ unsigned name(ushort2 a, uchar4 b, unsigned sum) { return name((unsigned &)a, (unsigned &)b, sum); }
WARPC_DP2A(__dp2a_lo, lo)
WARPC_DP2A(__dp2a_hi, hi)
#undef WARPC_DP2A
