# Debian's Go comes with pprof built. Later ones first compile it, which takes a minute.
find_program(GORT_GO_WITH_PPROF go HINTS /usr/lib/go-1.19/bin REQUIRED)

set_target_properties(gort-monitoring-tests PROPERTIES GORT_GO ${GORT_GO_WITH_PPROF})
target_link_libraries(gort-monitoring-tests PRIVATE gort::pprof)
gort_add_tests(gort-monitoring-tests FILES pprof.cpp PROCS 2
    PROPERTIES ENVIRONMENT GO=${GORT_GO_WITH_PPROF})
