# The components prometheus and pprof add their tests to this program.
gort_add_test_program(gort-monitoring-tests)
gort_add_tests(gort-monitoring-tests FILES metrics.cpp profile.cpp summary.cpp PROCS 2)
