find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)

gort_add_test_program(gort-trace-command-tests
    gort-trace-command nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_sources(gort-trace-command-tests PRIVATE exercise.cpp harness.cpp writer.cpp)
target_compile_definitions(gort-trace-command-tests PRIVATE
    GORT_TRACE_TESTS="${CMAKE_CURRENT_SOURCE_DIR}" GORT_TRACE_COMMAND="$<TARGET_FILE:gort-trace>")
add_dependencies(gort-trace-command-tests gort-trace)
gort_add_tests(gort-trace-command-tests
    FILES command_line.cpp outputs.cpp reading.cpp replaying.cpp PROCS 2)

if(TARGET gallery)
    target_compile_definitions(gort-trace-command-tests PRIVATE GORT_GALLERY="$<TARGET_FILE:gallery>")
    add_dependencies(gort-trace-command-tests gallery)
    gort_add_tests(gort-trace-command-tests FILES gallery.cpp PROCS 2)
    if(GORT_VIEWER_TEMPLATE)
        gort_add_run(gallery_pages PROCS 2 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-pages
            $<TARGET_FILE:gallery> $<TARGET_FILE:gort-trace>)
    endif()
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    add_executable(gort-trace-fuzzer EXCLUDE_FROM_ALL exercise.cpp fuzzer.cpp writer.cpp)
    target_link_libraries(gort-trace-fuzzer PRIVATE gort-trace-command -fsanitize=fuzzer)
    set_target_properties(gort-trace-fuzzer PROPERTIES UNITY_BUILD ON)
endif()
