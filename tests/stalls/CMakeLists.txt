gort_add_test_program(gort-stall-tests ${CMAKE_DL_LIBS})
target_sources(gort-stall-tests PRIVATE support.cpp)
gort_add_tests(gort-stall-tests FILES blocking.cpp hogs.cpp local.cpp pin_thread.cpp set_procs.cpp)
gort_add_tests(gort-stall-tests FILES cgroup.cpp limits.cpp process_life.cpp restricted.cpp PROCS 2)

# Run it by hand for longer: gort-stall-mix SECONDS
add_executable(gort-stall-mix mix.cpp)
target_link_libraries(gort-stall-mix PRIVATE gort::gort)
gort_add_run(stalls/mix COMMAND gort-stall-mix 2 PROCS 2 8)
gort_add_run(stalls/mix-one-arena COMMAND gort-stall-mix 2 PROCS 1
    PROPERTIES ENVIRONMENT MALLOC_ARENA_MAX=1)

# The host does not link gort, so that unloading the plugin unloads gort.
add_library(gort-test-plugin MODULE plugin.cpp)
target_link_libraries(gort-test-plugin PRIVATE gort::gort)
target_compile_options(gort-test-plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
add_executable(gort-plugin-host plugin_host.cpp)
target_compile_features(gort-plugin-host PRIVATE cxx_std_23)
target_link_libraries(gort-plugin-host PRIVATE ${CMAKE_DL_LIBS})
gort_add_run(stalls/plugin COMMAND gort-plugin-host $<TARGET_FILE:gort-test-plugin> PROCS 2)
