gort_add_test_program(gort-debug-tests)
gort_add_tests(gort-debug-tests FILES dump.cpp)
gort_add_tests(gort-debug-tests FILES deadlock.cpp fatal.cpp PROCS 2)

find_program(GORT_GDB gdb)
if(GORT_GDB AND NOT CMAKE_CROSSCOMPILING AND CMAKE_BUILD_TYPE MATCHES "Deb")
    add_executable(gort-gdb-subject gdb_subject.cpp)
    target_link_libraries(gort-gdb-subject PRIVATE gort::gort)
    gort_add_run(debug/gdb PROCS 1 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gdb_check
        ${PROJECT_SOURCE_DIR}/tools/gdb/gort.py $<TARGET_FILE:gort-gdb-subject>)
endif()
