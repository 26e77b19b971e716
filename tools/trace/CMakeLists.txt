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
