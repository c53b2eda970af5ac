template <class T> struct Tile { static_assert(sizeof(T) == 4, "needs words"); T v; };
template <class T> __device__ int inner(T x) { return x.missing; }
template <class T> __device__ int outer(T x) { return inner(x) + Tile<T>{}.v; }
template <class T> __device__ T same(T a, T b) { return a; }

__global__ void chain(int *p) {
  *p = outer('c') + outer(p);
  same(1, 2.0);
  std::swap(*p, threadIdx);
}
