# Only these programs are instrumented. They link the library as it is built for everyone.
function(gort_add_sanitized_program program sanitizer source)
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE gort::gort)
    target_compile_options(${program} PRIVATE -O1 -g1 -fsanitize=${sanitizer})
    target_link_options(${program} PRIVATE -fsanitize=${sanitizer})
endfunction()

set(exit_at_once ENVIRONMENT TSAN_OPTIONS=atexit_sleep_ms=0)

gort_add_sanitized_program(gort-tsan-race thread race.cpp)
foreach(way IN ITEMS nothing yield sleep failed_receive live_context)
    gort_add_run(sanitizers/race/${way} COMMAND gort-tsan-race ${way} PROCS 1 PROPERTIES ${exit_at_once}
        PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race.*Location is global '[^']*contested'")
endforeach()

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
