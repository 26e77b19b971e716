gort_add_test_program(gort-context-tests)
gort_add_tests(gort-context-tests FILES signal.cpp tasks.cpp tree.cpp waits.cpp)
