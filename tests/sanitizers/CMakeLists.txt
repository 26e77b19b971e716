# Only these programs are instrumented. They link the library as it is built for everyone.
function(gort_add_sanitized_program program sanitizer source)
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE gort::gort)
    target_compile_options(${program} PRIVATE -O1 -g1 -fsanitize=${sanitizer})
    target_link_options(${program} PRIVATE -fsanitize=${sanitizer})
endfunction()

set(exit_at_once ENVIRONMENT TSAN_OPTIONS=atexit_sleep_ms=0)

add_library(gort-sanitizer-cases OBJECT cases.cpp)
target_include_directories(gort-sanitizer-cases PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gort-sanitizer-cases PUBLIC gort::gort)
gort_compile_quickly(gort-sanitizer-cases)

gort_add_sanitized_program(gort-tsan-edges thread edges.cpp)
target_link_libraries(gort-tsan-edges PRIVATE gort-sanitizer-cases)
target_compile_options(gort-tsan-edges PRIVATE -O0)
gort_add_run(sanitizers/edges COMMAND gort-tsan-edges PROCS 1 2
    PROPERTIES ENVIRONMENT TSAN_OPTIONS=atexit_sleep_ms=0:symbolize=0)

gort_add_sanitized_program(gort-asan-faults address,undefined faults.cpp)
target_link_libraries(gort-asan-faults PRIVATE gort-sanitizer-cases)
target_compile_options(gort-asan-faults PRIVATE -O0 -fno-sanitize-recover=undefined)
gort_add_run(sanitizers/faults COMMAND gort-asan-faults PROCS 1 2)

find_program(GORT_VALGRIND valgrind)
# Debian 12's Valgrind cannot read the debug information that Clang writes.
if(GORT_VALGRIND AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    foreach(program IN ITEMS faults traffic)
        add_executable(gort-plain-${program} ${program}.cpp)
        target_link_libraries(gort-plain-${program} PRIVATE gort-sanitizer-cases)
        target_compile_options(gort-plain-${program} PRIVATE -O0 -g1)
    endforeach()
    set(memcheck ${GORT_VALGRIND} --quiet --leak-check=full --show-leak-kinds=definite)
    set(faults ${memcheck} $<TARGET_FILE:gort-plain-faults>)
    gort_add_run(valgrind/traffic COMMAND ${memcheck} $<TARGET_FILE:gort-plain-traffic>
        PROCS 2 PROPERTIES FAIL_REGULAR_EXPRESSION ".")
    gort_add_run(valgrind/dump COMMAND ${faults} dump PROCS 2 PROPERTIES FAIL_REGULAR_EXPRESSION ".")
    gort_add_run(valgrind/use_after_free COMMAND ${faults} use_after_free
        PROCS 2 PROPERTIES PASS_REGULAR_EXPRESSION "Invalid write of size 4[^\n]*\n[^\n]*use_after_free")
    gort_add_run(valgrind/leak COMMAND ${faults} leak
        PROCS 2 PROPERTIES PASS_REGULAR_EXPRESSION "definitely lost.*::leak")
endif()

gort_add_sanitized_program(gort-tsan-traffic thread traffic.cpp)
gort_add_run(sanitizers/thread COMMAND gort-tsan-traffic
    PROPERTIES ${exit_at_once} FAIL_REGULAR_EXPRESSION ".")

gort_add_sanitized_program(gort-asan-traffic address traffic.cpp)
gort_add_run(sanitizers/address COMMAND gort-asan-traffic PROPERTIES FAIL_REGULAR_EXPRESSION ".")

gort_add_sanitized_program(gort-tsan-locks thread locks.cpp)
gort_add_run(sanitizers/locks/mended COMMAND gort-tsan-locks mended
    PROPERTIES ${exit_at_once} FAIL_REGULAR_EXPRESSION ".")
foreach(way IN ITEMS two_readers failed_attempts notification after_once)
    gort_add_run(sanitizers/locks/${way} COMMAND gort-tsan-locks ${way} PROCS 1 PROPERTIES ${exit_at_once}
        PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race.*Location is global '[^']*contested'")
endforeach()

foreach(sanitizer IN ITEMS thread address)
    gort_add_sanitized_program(gort-${sanitizer}-cancellation ${sanitizer} cancellation.cpp)
    gort_add_run(sanitizers/cancellation/${sanitizer} COMMAND gort-${sanitizer}-cancellation
        PROCS 1 2 PROPERTIES ${exit_at_once} FAIL_REGULAR_EXPRESSION ".")
endforeach()

gort_add_sanitized_program(gort-tsan-network thread network.cpp)
gort_add_run(sanitizers/network COMMAND gort-tsan-network
    PROPERTIES ${exit_at_once} FAIL_REGULAR_EXPRESSION ".")
gort_add_run(sanitizers/race/socket_buffer COMMAND gort-tsan-network race PROCS 1
    PROPERTIES ${exit_at_once}
    PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race.*Location is global '[^']*contested'")

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    include(suites.cmake)
endif()
