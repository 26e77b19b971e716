gort_add_test_program(gort-context-tests)
gort_add_tests(gort-context-tests FILES tree.cpp waits.cpp)
