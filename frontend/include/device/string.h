// With a constant size, the compiler makes a call of these one operation.
#define WARPC_MEMORY(prefix) \
  inline void *prefix##memcpy(void *to, const void *from, size_t size) { \
    for (size_t at = 0; at < size; at++) ((char *)to)[at] = ((const char *)from)[at]; \
    return to; \
  } \
  inline void *prefix##memset(void *to, int byte, size_t size) { \
    for (size_t at = 0; at < size; at++) ((char *)to)[at] = byte; \
    return to; \
  }
WARPC_MEMORY()
WARPC_MEMORY(__builtin_)
#undef WARPC_MEMORY
