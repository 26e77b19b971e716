add_library(gort-classic-bugs OBJECT classic_bugs.cpp)
target_include_directories(gort-classic-bugs PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gort-classic-bugs PUBLIC gort::gort)
gort_compile_quickly(gort-classic-bugs)

gort_add_test_program(gort-simulation-tests gort-classic-bugs)
gort_add_tests(gort-simulation-tests FILES clock.cpp failures.cpp hunt.cpp PROCS 2)

add_executable(gort-bug-table EXCLUDE_FROM_ALL table.cpp)
target_link_libraries(gort-bug-table PRIVATE gort-classic-bugs)
