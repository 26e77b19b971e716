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

add_subdirectory(patterns)
