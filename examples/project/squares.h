#pragma once

// The sum of the squares below `count`, worked out on the device.
unsigned long long sum_of_squares(unsigned count);
