gort_add_test_program(gort-tracer-tests gort-trace-reader)
target_sources(gort-tracer-tests PRIVATE recording.cpp)
gort_add_tests(gort-tracer-tests FILES events.cpp)
gort_add_tests(gort-tracer-tests FILES control.cpp flight.cpp hooks.cpp PROCS 2)
