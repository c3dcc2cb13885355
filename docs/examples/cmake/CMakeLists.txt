cmake_minimum_required(VERSION 3.16)
project(windows C)

find_package(hipc 1.0 REQUIRED)
add_executable(windows ../windows.c)
target_link_libraries(windows PRIVATE hipc::hipc)
