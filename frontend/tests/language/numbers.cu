// Constant evaluation, and the types and functions that the built-in headers supply.
#include <bit>
#include <cstdint>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include "expect.h"

struct Table {
  int squares[8] = {};
  const char *name = "table";
  constexpr Table() { for (int i = 0; i < 8; i++) squares[i] = i * i; }
};
constexpr Table table;
constexpr int classify(int x) { switch (x) {
  case 0: x++; [[fallthrough]]; case 1: return x; default: break; } return -1;
}
constexpr int sorted_middle(int a, int b, int c) {
  int v[] = {a, b, c};
  for (int *p = v; p != v + 3; ++p) for (int *q = p + 1; q < v + 3; ++q) if (*q < *p) std::swap(*p, *q);
  return v[1];
}
constexpr const int *third = &table.squares[3];
template <class T> constexpr T pi = T(3.14159265358979);
constexpr unsigned long long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

TEST(constant_evaluation) {
  static_assert(table.squares[7] == 49 && table.name[1] == 'a' && *third == 9 && third - table.squares == 3);
  static_assert(classify(0) == 1 && classify(5) == -1 && sorted_middle(3, 1, 2) == 2 && fibonacci(20) == 6765);
  static_assert(pi<int> == 3 && -7 / 2 == -3 && -1 > 0u && (char)200 < 0 && 0x1p4 == 16 && 'ab' == 0x6162);
  static_assert(std::bit_cast<unsigned>(1.0f) == 0x3f800000 && std::bit_ceil(5u) == 8 && std::countr_zero(8u) == 3);
  static_assert(cuda::std::numeric_limits<cuda::std::uint8_t>::max() == 255 && cuda::std::is_signed_v<int>);
  EXPECT(table.squares[one + 1] == 4 && table.name[one] == 'a' && third[one] == 16);
}

TEST(wide_integers) {
  unsigned __int128 a = ~0ull, product = a * (a - one);
  __int128 negative = -(__int128(one) << 100);
  EXPECT(uint64_t(product >> 64) == ~0ull - 2 && uint64_t(product) == 2 && product / a == a - 1 && product % 10 == 0);
  EXPECT(negative < 0 && negative >> 99 == -2 && negative / (1ll << 60) == -(1ll << 40) &&
      double(negative) == -0x1p100);
  product += 5;
  product >>= 64;
  EXPECT(product && !(product >> 64) && (one ? product : 0) == ~0ull - 2 && __int128(-1e20) + 1 < 0);
  static_assert(sizeof a == 16 && alignof(__int128) == 16);
  _Complex float z = one;
  EXPECT(z * 2 + 1 == 3);
}

TEST(simple_maths) {
  EXPECT(min(one, 2u) == 1 && max(-one, 2) == 2 && abs(-2.5f * one) == 2.5f && std::abs(-one) == 1 &&
      std::min(3, one) == 1);
  EXPECT(sqrt(4 * one) == 2 && std::floor(-0.5f * one) == -1 && roundf(0.49999997f * one) == 0 &&
      round(2.5 * one) == 3);
  EXPECT(isnan(NAN * one) && std::isinf(INFINITY) && signbit(-0.0 * one) && lrintf(2.5f * one) == 2);
  EXPECT(__vsubss4(0x807f0102, 0x01ff0201 * one) == 0x807fff01 && __vadd2(0xffff0001, 0x0002ffff * one) == 0x10000);
  EXPECT(__ffs(8 * one) == 4 && __byte_perm(0x03020100, 0, 0x0123 * one) == 0x00010203 &&
      __fns(0b10110, 0, 2 * one) == 2);
  SAME(decltype(sqrt(1.0f)), float);
  SAME(decltype(fmax(1, 1.0f)), double);
}
