// The types behind the keywords `__int128` and `_Complex`.

template <class T> constexpr bool __warpc_is_wide = false;
template <bool Signed> constexpr bool __warpc_is_wide<__warpc_int128<Signed>> = true;

// What `A op B` is computed in, where at least one of them has 128 bits.
template <class A, class B>
using __warpc_wide_result = std::enable_if_t<
    (__warpc_is_wide<A> || std::is_arithmetic_v<A> || __is_enum(A)) &&
        (__warpc_is_wide<B> || std::is_arithmetic_v<B> || __is_enum(B)),
    std::conditional_t<std::is_floating_point_v<A>, A, std::conditional_t<std::is_floating_point_v<B>, B,
        __warpc_int128<!__is_same(A, __uint128_t) && !__is_same(B, __uint128_t)>>>>;

// The operators are friends of this base, so that only operands of these types find them.
struct __warpc_wide_operators {
#define WARPC_BINARY(op, function) \
  template <class A, class B, class R = __warpc_wide_result<A, B>> \
  friend __forceinline__ constexpr auto operator op(A a, B b) { \
    if constexpr (__warpc_is_wide<R>) return R(a).function(R(b)); \
    else return R(a) op R(b); \
  }
#define WARPC_ASSIGN(op, assign) \
  template <class A, class B, class = __warpc_wide_result<A, B>> \
  friend __forceinline__ constexpr A &operator assign(A &a, B b) { return a = A(a op b); }
#define WARPC_ARITHMETIC(op, assign, function) WARPC_BINARY(op, function) WARPC_ASSIGN(op, assign)
#define WARPC_SHIFT(op, assign, function) \
  template <class A, class B, class = __warpc_wide_result<A, B>> \
  friend __forceinline__ constexpr auto operator op(A a, B b) { \
    if constexpr (__warpc_is_wide<A>) return a.function(unsigned(b)); \
    else return a op unsigned(b); \
  } \
  WARPC_ASSIGN(op, assign)
  WARPC_ARITHMETIC(+, +=, plus)
  WARPC_ARITHMETIC(-, -=, minus)
  WARPC_ARITHMETIC(*, *=, times)
  WARPC_ARITHMETIC(/, /=, quotient)
  WARPC_ARITHMETIC(%, %=, remainder)
  WARPC_ARITHMETIC(&, &=, both)
  WARPC_ARITHMETIC(|, |=, either)
  WARPC_ARITHMETIC(^, ^=, differing)
  WARPC_SHIFT(<<, <<=, left)
  WARPC_SHIFT(>>, >>=, right)
  WARPC_BINARY(==, equals)
  WARPC_BINARY(!=, differs)
  WARPC_BINARY(<, below)
  WARPC_BINARY(>, above)
  WARPC_BINARY(<=, at_most)
  WARPC_BINARY(>=, at_least)
#undef WARPC_BINARY
#undef WARPC_ASSIGN
#undef WARPC_ARITHMETIC
#undef WARPC_SHIFT
};

#define WARPC_WIDE __forceinline__ constexpr
template <bool Signed> struct alignas(16) __warpc_int128 : __warpc_wide_operators {
  using Self = __warpc_int128;
  using Word = unsigned long long;
  Word low, high;

  __warpc_int128() = default;
  WARPC_WIDE __warpc_int128(Word low, Word high) : low(low), high(high) {}
  WARPC_WIDE __warpc_int128(__warpc_int128<!Signed> other) : low(other.low), high(other.high) {}
  template <class T, std::enable_if_t<std::is_integral_v<T> || __is_enum(T), int> = 0>
  WARPC_WIDE __warpc_int128(T value) : low(value), high(value < 0 ? -1 : 0) {}
  template <class T, std::enable_if_t<std::is_floating_point_v<T>, char> = 0> WARPC_WIDE __warpc_int128(T value) {
    double size = fabs(value);
    high = size * 0x1p-64;
    low = size - high * 0x1p64;
    if (value < 0) *this = -*this;
  }

  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0> WARPC_WIDE operator T() const {
    if constexpr (__is_same(T, bool)) return (low | high) != 0;
    else if constexpr (std::is_integral_v<T>) return low;
    else {
      // Keep the top 64 bits, and whether any below them is set, so that there is just one rounding.
      __uint128_t size = magnitude();
      int shift = 64 - __clzll(size.high);
      __uint128_t top = size.right(shift);
      T result = T(top.low | top.left(shift).differs(size)) * T(__longlong_as_double((1023ll + shift) << 52));
      return is_negative() ? -result : result;
    }
  }

  WARPC_WIDE Self operator+() const { return *this; }
  WARPC_WIDE Self operator-() const { return Self(0).minus(*this); }
  WARPC_WIDE Self operator~() const { return {~low, ~high}; }
  WARPC_WIDE Self &operator++() { return *this = plus(1); }
  WARPC_WIDE Self &operator--() { return *this = minus(1); }
  WARPC_WIDE Self operator++(int) { return (++*this).minus(1); }
  WARPC_WIDE Self operator--(int) { return (--*this).plus(1); }

  WARPC_WIDE bool is_negative() const { return Signed && (long long)high < 0; }
  WARPC_WIDE __uint128_t magnitude() const { return is_negative() ? -*this : *this; }
  WARPC_WIDE Self plus(Self b) const { return {low + b.low, high + b.high + (low + b.low < low)}; }
  WARPC_WIDE Self minus(Self b) const { return {low - b.low, high - b.high - (low < b.low)}; }
  WARPC_WIDE Self times(Self b) const { return {low * b.low, __umul64hi(low, b.low) + low * b.high + high * b.low}; }
  WARPC_WIDE Self both(Self b) const { return {low & b.low, high & b.high}; }
  WARPC_WIDE Self either(Self b) const { return {low | b.low, high | b.high}; }
  WARPC_WIDE Self differing(Self b) const { return {low ^ b.low, high ^ b.high}; }
  WARPC_WIDE bool equals(Self b) const { return (low == b.low) & (high == b.high); }
  WARPC_WIDE bool differs(Self b) const { return !equals(b); }
  WARPC_WIDE bool below(Self b) const {
    return high == b.high ? low < b.low : Signed ? (long long)high < (long long)b.high : high < b.high;
  }
  WARPC_WIDE bool above(Self b) const { return b.below(*this); }
  WARPC_WIDE bool at_most(Self b) const { return !b.below(*this); }
  WARPC_WIDE bool at_least(Self b) const { return !below(b); }
  WARPC_WIDE Self left(unsigned n) const {
    return n >= 64 ? Self(0, low << (n - 64)) : Self(low << n, high << n | low >> 1 >> (63 - n));
  }
  WARPC_WIDE Self right(unsigned n) const {
    std::conditional_t<Signed, long long, Word> top = high;
    return n >= 64 ? Self(top >> (n - 64), top >> 63 >> 1) : Self(low >> n | high << 1 << (63 - n), top >> n);
  }

  // These two follow Moller and Granlund, "Improved division by invariant integers" (2011). The reciprocal, of a word
  // whose top bit is set, is (2^128 - 1) / d - 2^64. It folds if the divisor is constant, and can leave a loop.
  static WARPC_WIDE Word reciprocal(Word d) {
    Word top = (d >> 24) + 1, v = 0x7fd00u / unsigned(d >> 55);
    v = (v << 11) - (v * v * top >> 40) - 1;
    v = (v << 13) + (v * ((1ull << 60) - v * top) >> 47);
    Word error = (v >> 1) * (d & 1) - v * ((d >> 1) + (d & 1));
    v = (v << 31) + (__umul64hi(v, error) >> 1);
    return v - d - Self(v, 0).times(Self(d, 0)).plus(Self(d, 0)).high;
  }
  // The quotient must fit a word.
  WARPC_WIDE Word word_quotient(Word divisor) const {
    int zeros = __clzll(divisor | 1);
    Word d = divisor << zeros;
    Self shifted = left(zeros), estimate = Self(reciprocal(d), 0).times(Self(shifted.high, 0)).plus(shifted);
    Word quotient = estimate.high + 1, rest = shifted.low - quotient * d;
    if (rest > estimate.low) quotient -= 1, rest += d;
    return quotient + (rest >= d);
  }

  constexpr Self quotient(Self b) const {
    __uint128_t rest = magnitude(), divisor = b.magnitude(), result = 0;
    if (divisor.high == 0) {
      if (rest.high >= divisor.low) result.high = rest.high / divisor.low;
      rest.high -= result.high * divisor.low;
      result.low = rest.word_quotient(divisor.low);
    } else {
      // The divisor's first 64 bits give a quotient that is at most one too large (Hacker's Delight, 9-5).
      int zeros = __clzll(divisor.high);
      Word estimate = rest.right(1).word_quotient(divisor.left(zeros).high) >> (63 - zeros);
      result.low = estimate - (estimate != 0);
      result.low += divisor.at_most(rest.minus(result.times(divisor)));
    }
    return is_negative() != b.is_negative() ? -result : result;
  }
  WARPC_WIDE Self remainder(Self b) const { return minus(quotient(b).times(b)); }
};
#undef WARPC_WIDE
typedef __warpc_int128<true> __int128_t;
typedef __warpc_int128<false> __uint128_t;
#define __SIZEOF_INT128__ 16

#define WARPC_COMPLEX(Name, T) \
  struct Name { \
    T real, imaginary; \
    Name() = default; \
    constexpr Name(T real, T imaginary = 0) : real(real), imaginary(imaginary) {} \
    friend constexpr Name operator-(Name a) { return {-a.real, -a.imaginary}; } \
    friend constexpr Name operator+(Name a, Name b) { return {a.real + b.real, a.imaginary + b.imaginary}; } \
    friend constexpr Name operator-(Name a, Name b) { return {a.real - b.real, a.imaginary - b.imaginary}; } \
    friend constexpr Name operator*(Name a, Name b) { \
      return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real}; \
    } \
    friend constexpr Name operator/(Name a, Name b) { \
      Name top = a * Name(b.real, -b.imaginary); \
      T bottom = b.real * b.real + b.imaginary * b.imaginary; \
      return {top.real / bottom, top.imaginary / bottom}; \
    } \
    friend constexpr bool operator==(Name a, Name b) { return a.real == b.real && a.imaginary == b.imaginary; } \
    friend constexpr bool operator!=(Name a, Name b) { return !(a == b); } \
    constexpr Name &operator+=(Name b) { return *this = *this + b; } \
    constexpr Name &operator-=(Name b) { return *this = *this - b; } \
    constexpr Name &operator*=(Name b) { return *this = *this * b; } \
    constexpr Name &operator/=(Name b) { return *this = *this / b; } \
  };
WARPC_COMPLEX(__warpc_complex_float, float)
WARPC_COMPLEX(__warpc_complex_double, double)
#undef WARPC_COMPLEX
