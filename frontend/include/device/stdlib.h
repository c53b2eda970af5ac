#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

extern "C" void *malloc(size_t size);
extern "C" void free(void *pointer);
