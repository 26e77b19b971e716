cmake_minimum_required(VERSION 3.25)
project(check LANGUAGES CXX)

find_package(gort CONFIG REQUIRED)
add_executable(check ../../../cmake/package_check/main.cpp)
target_link_libraries(check PRIVATE gort::gort)
