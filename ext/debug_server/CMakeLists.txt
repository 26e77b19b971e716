gort_add_component(debug_server debug_server.cpp pages.cpp trace_pages.cpp)
target_link_libraries(gort-debug_server PUBLIC gort::http gort::prometheus PRIVATE gort::pprof)
set_target_properties(gort-debug_server PROPERTIES UNITY_BUILD ON)
