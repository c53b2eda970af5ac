# cmake -B build && cmake --build build
# CMake's own CUDA language knows only nvcc and clang, so a custom command runs warpc.
cmake_minimum_required(VERSION 3.20)
project(squares CXX)

find_program(WARPC warpc REQUIRED)
find_package(Threads REQUIRED)
execute_process(COMMAND ${WARPC} -ccbin ${CMAKE_CXX_COMPILER} --print-runtime
    OUTPUT_VARIABLE warpc_runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_custom_command(OUTPUT squares.o
    COMMAND ${WARPC} -ccbin ${CMAKE_CXX_COMPILER} -arch=sm_90 -MD -MF squares.d
        -c ${CMAKE_CURRENT_SOURCE_DIR}/squares.cu -o squares.o
    DEPENDS squares.cu DEPFILE squares.d VERBATIM)

add_executable(squares main.cpp squares.o)
target_link_libraries(squares PRIVATE ${warpc_runtime} Threads::Threads ${CMAKE_DL_LIBS})
