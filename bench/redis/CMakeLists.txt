find_package(PkgConfig REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

add_executable(gort-redis-bench main.cpp)
target_link_libraries(gort-redis-bench PRIVATE example-redis PkgConfig::hiredis)

if(GORT_BUILD_TESTS)
    add_test(NAME bench.redis COMMAND gort-redis-bench --requests 4000 --rounds 1)
    set_tests_properties(bench.redis PROPERTIES TIMEOUT 60)
endif()
