gort_add_test_program(gort-redis-tests example-redis)
gort_add_tests(gort-redis-tests FILES commands.cpp outages.cpp queue.cpp PROCS 2)
