find_path(GORT_PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp REQUIRED)

gort_add_component(pprof modules.cpp pprof.cpp)
target_include_directories(gort-pprof SYSTEM PRIVATE ${GORT_PROTOZERO_INCLUDE_DIR})
gort_link_library(pprof PRIVATE ZLIB::ZLIB PACKAGE ZLIB PKG_CONFIG zlib DEBIAN zlib1g-dev)
set_target_properties(gort-pprof PROPERTIES UNITY_BUILD ON)
