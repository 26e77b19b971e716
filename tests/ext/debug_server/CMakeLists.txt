add_executable(gort-debug-server-subject subject.cpp)
target_include_directories(gort-debug-server-subject PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(gort-debug-server-subject PRIVATE gort::debug_server)
gort_compile_quickly(gort-debug-server-subject)

# Go is looked for in ../pprof, which CMake comes to later.
gort_add_run(debug_server PROCS 2 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check
    $<TARGET_FILE:gort-debug-server-subject> $<TARGET_PROPERTY:gort-monitoring-tests,GORT_GO>)
