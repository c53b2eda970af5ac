// The types by which host code describes its __device__ lambdas. The compiler supplies __warpc_lambda.
template <class... T> struct __warpc_list {};
template <class T, T Value> struct __warpc_constant {};

template <class Device, size_t Size, size_t Align> struct __warpc_both {
  mutable Device device;
  alignas(Align) char host[Size];
  template <class... A> __forceinline__ decltype(auto) operator()(A &&...arguments) const {
    return device(std::forward<A>(arguments)...);
  }
};
