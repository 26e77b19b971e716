add_executable(workers demo.cpp job.cpp main.cpp)
target_link_libraries(workers PRIVATE example-redis)
set_target_properties(workers PROPERTIES UNITY_BUILD ON)

if(GORT_BUILD_TESTS)
    add_test(NAME workers.lose_nothing
        COMMAND workers --jobs 3000 --kills 4 --restarts 1 --lease 500)
    set_tests_properties(workers.lose_nothing PROPERTIES TIMEOUT 120)
endif()
