find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

# The program gives this to the Redis that it starts when it is told of no other.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS redis.conf)
file(READ redis.conf redis_conf)
file(CONFIGURE OUTPUT redis_conf.inc CONTENT "R\"conf(@redis_conf@)conf\"\n" @ONLY)

add_executable(cache cache.cpp database.cpp local_tier.cpp main.cpp shared_tier.cpp)
target_include_directories(cache PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cache PRIVATE
    example-http example-redis gort::prometheus SQLite::SQLite3 ZLIB::ZLIB)
set_target_properties(cache PROPERTIES UNITY_BUILD ON)

if(GORT_BUILD_TESTS)
    foreach(check IN ITEMS stampede absent items databases dead_holder hot_keys outage monitoring)
        add_test(NAME cache.${check}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check --small $<TARGET_FILE:cache> ${check})
        set_tests_properties(cache.${check} PROPERTIES TIMEOUT 120)
    endforeach()
endif()
