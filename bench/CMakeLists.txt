add_library(gort-bench-net-workloads OBJECT gort/net.cpp)
target_link_libraries(gort-bench-net-workloads PUBLIC gort::gort)

add_executable(gort-bench
    gort/main.cpp gort/channels.cpp gort/context.cpp gort/locks.cpp gort/scheduler.cpp)
target_link_libraries(gort-bench PRIVATE gort-bench-net-workloads)

# Network rows beyond the yardstick's; see docs/network.md.
add_executable(gort-network-bench EXCLUDE_FROM_ALL gort/main.cpp)
target_compile_definitions(gort-network-bench PRIVATE GORT_NETWORK_ROWS)
target_link_libraries(gort-network-bench PRIVATE gort-bench-net-workloads)

add_executable(gort-wide-bench EXCLUDE_FROM_ALL gort/main.cpp gort/wide.cpp)
target_compile_definitions(gort-wide-bench PRIVATE GORT_WIDE_ROWS)
target_link_libraries(gort-wide-bench PRIVATE gort::gort)

add_executable(gort-bench-hogs hogs.cpp)
target_link_libraries(gort-bench-hogs PRIVATE gort::gort)

if(TARGET gort::curl)
    add_executable(gort-curl-bench EXCLUDE_FROM_ALL curl.cpp)
    target_link_libraries(gort-curl-bench PRIVATE gort::curl)
endif()

if(redis IN_LIST GORT_COMPONENTS)
    add_subdirectory(redis)
endif()

if(GORT_BUILD_TESTS)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS checksums.tsv)
    file(STRINGS checksums.tsv workloads REGEX "\t[0-9]+$")
    list(TRANSFORM workloads REPLACE "\t.*" "")
    foreach(workload IN LISTS workloads ITEMS list)
        add_test(NAME bench.${workload}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:gort-bench> ${workload})
        set_tests_properties(bench.${workload} PROPERTIES TIMEOUT 60)
    endforeach()
endif()
