// Goes before preprocessed host code that has __device__ lambdas, so it has no directives and includes nothing.
// The front end's warpc/lambdas.h declares the device's side of these types.
template <class... T> struct __warpc_list {};
template <class T, T Value> struct __warpc_constant {};

// The size of a struct with these members, without its tail padding.
constexpr unsigned long __warpc_extent(unsigned long end, __warpc_list<>) { return end; }
template <class T, class... Rest> constexpr unsigned long __warpc_extent(unsigned long end, __warpc_list<T, Rest...>) {
  return __warpc_extent((end + alignof(T) - 1) / alignof(T) * alignof(T) + sizeof(T), __warpc_list<Rest...>{});
}

template <int Index, class Known, class... Captured> struct __warpc_lambda {
  alignas(char) alignas(Captured...) char bytes[sizeof...(Captured) ? __warpc_extent(0,
      __warpc_list<Captured...>{}) : 1];
};

template <class T> T __warpc_decay(T value) { return value; }

template <int Index, class Known, class... Captured>
__warpc_lambda<Index, Known, Captured...> __warpc_capture(const Captured &...values) {
  __warpc_lambda<Index, Known, Captured...> lambda = {};
  unsigned long end = 0;
  const void *each[] = {nullptr, (end = __warpc_extent(end, __warpc_list<Captured>{}),
      __builtin_memcpy(lambda.bytes + end - sizeof values, (const void *)__builtin_addressof(values),
          sizeof values))...};
  return (void)each, (void)end, lambda;
}

// A __host__ __device__ lambda also keeps the host's own closure, which is only so many bytes to the device.
template <class Device, unsigned long Size, unsigned long Align, class Host> struct __warpc_both {
  Device device;
  mutable Host host;
  template <class... A> auto operator()(A &&...arguments) const -> decltype(host(static_cast<A &&>(arguments)...)) {
    return host(static_cast<A &&>(arguments)...);
  }
};

template <class Device, class Host>
__warpc_both<Device, sizeof(Host), alignof(Host), Host> __warpc_pair(Device device, Host host) {
  return {device, host};
}
