cmake_minimum_required(VERSION 3.25)
project(package_check LANGUAGES CXX)

find_package(gort 0.1 REQUIRED)

add_executable(package_check main.cpp)
target_link_libraries(package_check PRIVATE gort::gort)

get_target_property(options gort::gort INTERFACE_COMPILE_OPTIONS)
if(NOT options MATCHES "-fstack-clash-protection")
    message(FATAL_ERROR "gort::gort lets a large frame step over its stack's guard")
endif()
if(options MATCHES "-W")
    message(FATAL_ERROR "gort::gort forces warning options on its users: ${options}")
endif()
