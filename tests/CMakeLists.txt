find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

# Tests that use GoogleTest share few programs and one precompiled header, and are built for a quick
# compile rather than a quick run: several files at once, so their private names must differ.
# To add a file, name it in a call of gort_add_tests.
function(gort_compile_quickly target)
    target_compile_options(${target} PRIVATE -O1 -g0)
    set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()

add_library(gort-test-support OBJECT support/main.cpp support/process.cpp support/support.cpp)
target_include_directories(gort-test-support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gort-test-support PUBLIC gort::gort GTest::gtest)
target_precompile_headers(gort-test-support PRIVATE support/support.hpp)
gort_compile_quickly(gort-test-support)

if(CMAKE_CROSSCOMPILING_EMULATOR)
    target_sources(gort-test-support PRIVATE support/emulator.cpp)
    set_source_files_properties(support/emulator.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
        COMPILE_DEFINITIONS GORT_EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")
endif()

function(gort_add_test_program program)
    add_executable(${program})
    target_link_libraries(${program} PRIVATE gort-test-support ${ARGN})
    target_precompile_headers(${program} REUSE_FROM gort-test-support)
    set_target_properties(${program} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
    gort_compile_quickly(${program})
endfunction()

# gort_add_run(NAME COMMAND word... [PROCS count...] [PROPERTIES name value...])
# Registers the command with a time limit, once for each processor count (by default 1, 2 and 8).
function(gort_add_run name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;PROCS;PROPERTIES")
    if(NOT arg_PROCS)
        set(arg_PROCS 1 2 8)
    endif()
    foreach(count IN LISTS arg_PROCS)
        add_test(NAME ${name}/procs=${count} COMMAND ${arg_COMMAND})
        set_tests_properties(${name}/procs=${count} PROPERTIES
            TIMEOUT 120 ENVIRONMENT_MODIFICATION GORT_PROCS=set:${count} ${arg_PROPERTIES})
    endforeach()
endfunction()

# gort_add_tests(PROGRAM FILES file... [PROCS count...] [PROPERTIES name value...])
# Adds the files to the program, and registers a run of each file's tests.
function(gort_add_tests program)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;PROCS;PROPERTIES")
    target_sources(${program} PRIVATE ${arg_FILES})
    foreach(file IN LISTS arg_FILES)
        cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE name)
        gort_add_run(${name} COMMAND ${program} ${file}
            PROCS ${arg_PROCS} PROPERTIES ${arg_PROPERTIES})
    endforeach()
endfunction()

gort_add_test_program(gort-tests rapidcheck)
gort_add_tests(gort-tests FILES
    behaviour/channel.cpp
    behaviour/close.cpp
    behaviour/contention.cpp
    behaviour/elements.cpp
    behaviour/float_mode.cpp
    behaviour/goroutine.cpp
    behaviour/scheduler.cpp
    behaviour/select.cpp
    behaviour/selector.cpp
    behaviour/ticker.cpp
    behaviour/timer.cpp
    behaviour/timer_queue.cpp
    behaviour/wait_group.cpp
    process/idle.cpp
    process/signals.cpp)
gort_add_tests(gort-tests FILES behaviour/properties.cpp
    PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=100")
gort_add_tests(gort-tests FILES process/lifetime.cpp process/memory.cpp process/overflow.cpp PROCS 2)
gort_add_tests(gort-tests FILES process/million.cpp PROCS 2 PROPERTIES RUN_SERIAL ON TIMEOUT 300)

# These replace functions of the C library, for their whole program.
gort_add_test_program(gort-mocked-tests ${CMAKE_DL_LIBS})
gort_add_tests(gort-mocked-tests FILES mocked/allocation.cpp mocked/system.cpp)

# Optimised as users' code is, and with the library under LTO, to tempt the compiler.
add_executable(gort-optimised-tests)
target_link_libraries(gort-optimised-tests PRIVATE gort-test-support)
target_compile_options(gort-optimised-tests PRIVATE -O2 -g0)
gort_add_tests(gort-optimised-tests FILES behaviour/thread_change.cpp)

add_subdirectory(compile)
add_subdirectory(context)
add_subdirectory(debug)
add_subdirectory(kernel)
add_subdirectory(locks)
add_subdirectory(monitoring)
add_subdirectory(net)
add_subdirectory(sanitizers)
add_subdirectory(simulation)
add_subdirectory(soak)
add_subdirectory(stalls)
add_subdirectory(trace)
# The models check protocols, which no compiler changes, and link nothing of the library.
if(NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    add_subdirectory(model)
endif()
if(GORT_BUILD_EXAMPLES)
    add_subdirectory(docs)
endif()
if(GORT_BUILD_TOOLS)
    add_subdirectory(trace_command)
endif()

foreach(component IN LISTS GORT_COMPONENTS)
    add_subdirectory(ext/${component})
endforeach()
