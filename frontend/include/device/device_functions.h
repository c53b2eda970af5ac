// Every file already sees the device side of this header.
#include <warpc/prelude.h>
