cmake_minimum_required(VERSION 3.25)
project(gort
    VERSION 0.1.0
    DESCRIPTION "Go's concurrency runtime as a C++ library"
    LANGUAGES CXX)

option(GORT_BUILD_TESTS "Build gort's tests" ${PROJECT_IS_TOP_LEVEL})
option(GORT_BUILD_EXAMPLES "Build gort's examples" ${PROJECT_IS_TOP_LEVEL})
option(GORT_BUILD_BENCH "Build gort's benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GORT_INSTALL "Generate gort's install rules" ${PROJECT_IS_TOP_LEVEL})
option(GORT_WARNINGS_AS_ERRORS "Fail on a compiler warning in gort's own code" OFF)
set(GORT_COMPONENTS "" CACHE STRING "The optional targets to build, from the directories of ext/")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "gort runs on Linux only, not on ${CMAKE_SYSTEM_NAME}")
endif()

if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The build type" FORCE)
    endif()
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/warnings.cmake)

# Linked statically, a switch does not go through the procedure linkage table.
if(PROJECT_IS_TOP_LEVEL)
    set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)

if(GORT_BUILD_TESTS)
    enable_testing()
endif()

add_subdirectory(src)
add_subdirectory(ext)
add_subdirectory(tools/viewer)
if(GORT_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(GORT_BUILD_BENCH)
    add_subdirectory(bench)
endif()
if(GORT_BUILD_TESTS)
    add_subdirectory(tests)
    include(cmake/header_check.cmake)
endif()
if(GORT_INSTALL)
    include(cmake/install.cmake)
endif()
