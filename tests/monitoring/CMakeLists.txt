# The components prometheus and pprof add their tests to this program.
gort_add_test_program(gort-monitoring-tests)
gort_add_tests(gort-monitoring-tests FILES metrics.cpp profile.cpp summary.cpp PROCS 2)

if(NOT BUILD_SHARED_LIBS AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    add_executable(gort-static-profile static_program.cpp)
    target_link_libraries(gort-static-profile PRIVATE gort::gort -static)
    gort_compile_quickly(gort-static-profile)
    gort_add_run(profile/static COMMAND gort-static-profile PROCS 2)
endif()
