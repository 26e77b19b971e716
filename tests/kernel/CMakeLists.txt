gort_add_test_program(gort-kernel-tests)
gort_add_tests(gort-kernel-tests FILES inheritance.cpp refusals.cpp shortages.cpp socket_errors.cpp PROCS 2)
