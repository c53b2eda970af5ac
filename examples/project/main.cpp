#include <iostream>

#include "squares.h"

int main() {
    std::cout << sum_of_squares(1000) << '\n';
}
