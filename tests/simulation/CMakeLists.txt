add_library(gort-classic-bugs OBJECT classic_bugs.cpp)
target_include_directories(gort-classic-bugs PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gort-classic-bugs PUBLIC gort::gort)
gort_compile_quickly(gort-classic-bugs)

gort_add_test_program(gort-simulation-tests gort-classic-bugs)
gort_add_tests(gort-simulation-tests FILES clock.cpp failures.cpp hunt.cpp network.cpp PROCS 2)

add_executable(gort-bug-table EXCLUDE_FROM_ALL table.cpp)
target_link_libraries(gort-bug-table PRIVATE gort-classic-bugs)

find_package(Catch2 2 CONFIG REQUIRED)
add_executable(gort-catch2-tests catch2.cpp)
target_link_libraries(gort-catch2-tests PRIVATE gort::gort Catch2::Catch2WithMain)
gort_compile_quickly(gort-catch2-tests)
gort_add_run(simulation/catch2 COMMAND gort-catch2-tests PROCS 1 PROPERTIES
    PASS_REGULAR_EXPRESSION "2 == 1.*GORT_SEED=.*test cases: +3 . +2 passed . 1 failed")

foreach(sanitizer IN ITEMS thread address)
    set(program gort-simulation-${sanitizer})
    gort_add_sanitized_program(${program} ${sanitizer} sanitized.cpp)
    target_sources(${program} PRIVATE classic_bugs.cpp)
    target_include_directories(${program} PRIVATE ..)
    gort_add_run(simulation/${sanitizer} COMMAND ${program} PROCS 2
        PROPERTIES FAIL_REGULAR_EXPRESSION ".")
endforeach()
gort_add_run(simulation/race COMMAND gort-simulation-thread race PROCS 1 PROPERTIES
    PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race.*Location is global '[^']*contested'")
