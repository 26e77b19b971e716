# The tracer's tests use the reader too, so it needs nothing beyond the standard library.
add_library(gort-trace-reader STATIC
    reader/block_file.cpp
    reader/decoder.cpp
    reader/merge.cpp
    reader/scan.cpp
    reader/timebase.cpp)
target_compile_features(gort-trace-reader PUBLIC cxx_std_23)
target_include_directories(gort-trace-reader PUBLIC . ${PROJECT_SOURCE_DIR}/src)
set_target_properties(gort-trace-reader PROPERTIES UNITY_BUILD ON)

if(NOT GORT_BUILD_TOOLS)
    return()
endif()

find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)
find_path(GORT_PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

add_library(gort-trace-command STATIC
    command.cpp
    options.cpp
    output/column.cpp
    output/edges.cpp
    output/page.cpp
    output/perfetto.cpp
    output/summary.cpp
    output/text.cpp
    replay/director.cpp
    replay/openings.cpp
    replay/replay.cpp
    replay/stage.cpp
    replay/tally.cpp)
target_compile_definitions(gort-trace-command PRIVATE GORT_TRACE_RELEASE="${PROJECT_VERSION}")
target_include_directories(gort-trace-command SYSTEM PUBLIC ${GORT_PROTOZERO_INCLUDE_DIR})
target_link_libraries(gort-trace-command
    PUBLIC gort-trace-reader
    PRIVATE Boost::headers nlohmann_json::nlohmann_json ZLIB::ZLIB)
set_target_properties(gort-trace-command PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(gort-trace main.cpp)
target_link_libraries(gort-trace PRIVATE gort-trace-command)
set_target_properties(gort-trace PROPERTIES UNITY_BUILD OFF)
if(GORT_VIEWER_TEMPLATE)
    add_dependencies(gort-trace gort-viewer)
    target_compile_definitions(gort-trace PRIVATE GORT_VIEWER_TEMPLATE="${GORT_VIEWER_TEMPLATE}")
    set_source_files_properties(main.cpp PROPERTIES OBJECT_DEPENDS ${GORT_VIEWER_TEMPLATE})
endif()
