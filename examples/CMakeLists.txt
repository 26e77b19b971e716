# Every example is built as examples/NAME.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# gort_add_example(DIRECTORY component...) builds it if those components are built.
function(gort_add_example directory)
    set(missing ${ARGN})
    list(REMOVE_ITEM missing ${GORT_COMPONENTS} "")
    if(NOT missing)
        add_subdirectory(${directory} ${directory}.dir)
    endif()
endfunction()

find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

add_executable(samefiles
    samefiles/main.cpp
    samefiles/hasher.cpp
    samefiles/pipeline.cpp
    samefiles/report.cpp)
target_link_libraries(samefiles PRIVATE gort::gort OpenSSL::Crypto)

if(GORT_BUILD_TESTS)
    foreach(check IN ITEMS matches_sha256sum order unreadable bad_usage progress interrupted)
        add_test(NAME samefiles.${check}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/samefiles/check $<TARGET_FILE:samefiles> ${check})
        set_tests_properties(samefiles.${check} PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77)
    endforeach()
endif()

foreach(directory IN ITEMS gallery hang patterns race)
    gort_add_example(${directory})
endforeach()

include(common/flags.cmake)
add_library(example-server OBJECT common/server.cpp)
target_link_libraries(example-server PUBLIC example-flags)

foreach(server IN ITEMS echo chat)
    add_executable(${server}-server ${server}/main.cpp)
    target_link_libraries(${server}-server PRIVATE example-server)
    set_target_properties(${server}-server PROPERTIES OUTPUT_NAME ${server})
endforeach()

if(GORT_BUILD_TESTS)
    function(check_server server check)
        add_test(NAME servers.${check}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/common/check $<TARGET_FILE:${server}-server> ${check})
        set_tests_properties(servers.${check} PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77)
    endfunction()
    foreach(check IN ITEMS usage echo_netcat echo_drains echo_idle)
        check_server(echo ${check})
    endforeach()
    foreach(check IN ITEMS chat_netcat chat_drops_and_drains)
        check_server(chat ${check})
    endforeach()
endif()

if(http IN_LIST GORT_COMPONENTS)
    add_library(example-http STATIC common/http_server.cpp)
    target_link_libraries(example-http PUBLIC example-server gort::http)
endif()

gort_add_example(hello http)
gort_add_example(memos http)
gort_add_example(crawler curl)
gort_add_example(workers redis)
gort_add_example(cache redis http prometheus)
