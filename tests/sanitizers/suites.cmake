# Sanitized builds of code that is compiled anyway. They are unoptimised and made by one compiler
# only, since compiling is most of what they cost. Tests of limits, memory use and the order of picks
# are left out, since a sanitizer changes those.

# gort_add_sanitized_suite(NAME SANITIZERS FILTER file...)
function(gort_add_sanitized_suite name sanitizers filter)
    set(program gort-${name}-suite)
    list(TRANSFORM ARGN PREPEND ../)
    add_executable(${program} ../support/main.cpp ../support/process.cpp ../support/support.cpp ${ARGN})
    target_include_directories(${program} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${program} PRIVATE gort::gort GTest::gtest)
    target_precompile_headers(${program} PRIVATE ../support/support.hpp)
    set_target_properties(${program} PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
    target_compile_options(${program} PRIVATE -O0 -g0 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
    target_link_options(${program} PRIVATE -fsanitize=${sanitizers})
    string(TOUPPER ${name}_OPTIONS options)
    set(settings allocator_may_return_null=1) # for the test of impossible capacities
    gort_add_run(sanitizers/suite/${name} COMMAND ${program} --gtest_filter=${filter}
        PROCS 2 PROPERTIES ENVIRONMENT ${options}=${settings})
endfunction()

set(suite
    behaviour/channel.cpp behaviour/select.cpp behaviour/selector.cpp behaviour/ticker.cpp
    behaviour/timer.cpp behaviour/wait_group.cpp
    context/tasks.cpp context/waits.cpp
    locks/coordination.cpp locks/giving_up.cpp locks/mutexes.cpp
    net/sockets.cpp net/readiness.cpp net/stream.cpp)
gort_add_sanitized_suite(asan address,undefined * ${suite}
    behaviour/close.cpp behaviour/elements.cpp behaviour/goroutine.cpp context/tree.cpp)
# That one writes a variable once it has seen its reader park, which orders nothing.
gort_add_sanitized_suite(tsan thread -Select.TakesAnLvalueAsItWasBeforeWaiting* ${suite})

# gort's own code, instrumented. The detector is not told of goroutines, so it judges the fast paths
# by the library's real atomics. Its record of calls would not survive a switch of stacks, and it
# knows nothing of fences, which here only decide who sees a flag and never publish plain memory.
get_target_property(library_sources gort SOURCES)
add_library(gort-own-races STATIC ${library_sources})
set_target_properties(gort-own-races PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
gort_group_by_directory(${library_sources})
target_include_directories(gort-own-races
    PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_features(gort-own-races PUBLIC cxx_std_23)
target_compile_definitions(gort-own-races PRIVATE GORT_CHECK_OWN_RACES)
target_compile_options(gort-own-races
    PUBLIC -O0 -g1 -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -Wno-tsan
    PRIVATE -fcf-protection=none -idirafter${GORT_BACKTRACE_INCLUDE_DIR})
target_link_options(gort-own-races PUBLIC -fsanitize=thread)
target_link_libraries(gort-own-races PRIVATE Boost::context Threads::Threads backtrace)

add_executable(gort-own-races-load own_races.cpp)
target_link_libraries(gort-own-races-load PRIVATE gort-own-races)
gort_add_run(sanitizers/own_races COMMAND gort-own-races-load PROCS 2 8 PROPERTIES ${exit_at_once})
