// What the system's larger headers bring in, and programs come to rely on.

#include <float.h>
#include <stdint.h>
