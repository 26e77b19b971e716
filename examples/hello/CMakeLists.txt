add_executable(hello main.cpp)
target_link_libraries(hello PRIVATE example-http)

if(GORT_BUILD_TESTS)
    foreach(check IN ITEMS usage curl curl_tls stalled_then_sigterm)
        add_test(NAME hello.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:hello> ${check})
        set_tests_properties(hello.${check} PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77)
    endforeach()
endif()
