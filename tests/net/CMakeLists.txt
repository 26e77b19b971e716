gort_add_test_program(gort-net-tests ${CMAKE_DL_LIBS})
target_sources(gort-net-tests PRIVATE sockets.cpp)
gort_add_tests(gort-net-tests FILES stream.cpp opening.cpp readiness.cpp stress.cpp)
gort_add_tests(gort-net-tests FILES reader.cpp lookup.cpp runtime.cpp PROCS 1 2)
