# A user's project. It fetches gort from the git URL ORIGIN or, with none, finds an installed one.
cmake_minimum_required(VERSION 3.25)
project(package_check LANGUAGES CXX)

if(ORIGIN)
    include(FetchContent)
    FetchContent_Declare(gort GIT_REPOSITORY ${ORIGIN} GIT_TAG main)
    FetchContent_MakeAvailable(gort)
    target_precompile_headers(gort PRIVATE <gort/gort.hpp>) # only to make this check cheaper

    get_directory_property(parts DIRECTORY ${gort_SOURCE_DIR} SUBDIRECTORIES)
    list(FILTER parts EXCLUDE REGEX "/(src|ext)$")
    if(parts)
        message(FATAL_ERROR "as a subproject, gort builds more than the library: ${parts}")
    endif()
else()
    # Imported targets belong to a directory, so each component is found with no help from another.
    foreach(component IN LISTS COMPONENTS)
        add_subdirectory(component ${component})
    endforeach()

    find_package(gort QUIET COMPONENTS absent)
    if(gort_FOUND)
        message(FATAL_ERROR "find_package accepts a component that does not exist")
    endif()
    find_package(gort 0.1 REQUIRED OPTIONAL_COMPONENTS absent)
endif()

get_target_property(options gort::gort INTERFACE_COMPILE_OPTIONS)
if(NOT options MATCHES "-fstack-clash-protection")
    message(FATAL_ERROR "gort::gort lets a large frame step over its stack's guard")
endif()
if(options MATCHES "-W")
    message(FATAL_ERROR "gort::gort forces warning options on its users: ${options}")
endif()

add_library(program OBJECT main.cpp)
target_link_libraries(program PUBLIC gort::gort)

add_executable(run-core)
target_link_libraries(run-core PRIVATE program)

if(FULLY_STATIC)
    add_executable(run-static)
    target_link_libraries(run-static PRIVATE program -static)
endif()
