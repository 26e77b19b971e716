gort_add_test_program(gort-net-tests ${CMAKE_DL_LIBS})
target_sources(gort-net-tests PRIVATE sockets.cpp)
gort_add_tests(gort-net-tests FILES stream.cpp opening.cpp readiness.cpp stress.cpp)
gort_add_tests(gort-net-tests FILES reader.cpp lookup.cpp runtime.cpp PROCS 1 2)

if(CMAKE_CROSSCOMPILING)
    return() # the rest needs OpenSSL, and tests nothing of the ABI
endif()

# Unoptimised, Beast compiles in half the time.
find_package(OpenSSL 3 REQUIRED COMPONENTS SSL)
gort_add_tests(gort-net-tests FILES asio.cpp PROCS 2)
set_source_files_properties(asio.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(gort-net-tests PRIVATE Boost::headers OpenSSL::SSL)
