# add_pattern(NAME line...) builds NAME.cpp, and tests that it prints exactly those lines.
function(add_pattern name)
    add_executable(pattern-${name} ${name}.cpp)
    target_link_libraries(pattern-${name} PRIVATE gort::gort)
    target_compile_options(pattern-${name} PRIVATE -O0 -g0) # for a quick compile
    set_target_properties(pattern-${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
    if(name STREQUAL "worker_pool")
        target_precompile_headers(pattern-${name} PRIVATE <gort/gort.hpp> <iostream>)
    else()
        target_precompile_headers(pattern-${name} REUSE_FROM pattern-worker_pool)
    endif()
    if(GORT_BUILD_TESTS)
        add_test(NAME patterns.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check
            $<TARGET_FILE:pattern-${name}> ${ARGN})
        set_tests_properties(patterns.${name} PROPERTIES TIMEOUT 60)
    endif()
endfunction()

add_pattern(worker_pool 333833500)
add_pattern(fan_in 5105)
add_pattern(failing_pipeline 6 "not a number: two")
add_pattern(batcher 123 456 7 8)
add_pattern(hedged_request "answered by primary" "answered by backup")
add_pattern(ordered_map 1 4 9 16 25 36 49)
add_pattern(rate_limit paced "deadline exceeded")
add_pattern(graceful_shutdown served "cut off")

if(GORT_BUILD_TESTS)
    add_test(NAME patterns.guide COMMAND ${CMAKE_COMMAND}
        -DGUIDE=${PROJECT_SOURCE_DIR}/docs/patterns.md -P ${CMAKE_CURRENT_SOURCE_DIR}/check_guide.cmake)
    set_tests_properties(patterns.guide PROPERTIES TIMEOUT 60)
endif()
