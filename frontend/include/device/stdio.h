extern "C" int printf(const char *format, ...);
extern "C" int vprintf(const char *format, void *arguments);
