cmake_minimum_required(VERSION 3.16)
project(client C)

find_package(rocprof-trace-decoder 0.2 REQUIRED)
find_package(Threads REQUIRED)
add_executable(client main.c callbacks.c bad_input.c)
target_link_libraries(client rocprof-trace-decoder::rocprof-trace-decoder Threads::Threads)
