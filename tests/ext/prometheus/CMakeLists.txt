target_link_libraries(gort-monitoring-tests PRIVATE gort::prometheus)
gort_add_tests(gort-monitoring-tests FILES prometheus.cpp PROCS 2)
