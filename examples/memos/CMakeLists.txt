find_package(SQLite3 3.35 REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)

add_executable(memos main.cpp store.cpp)
target_link_libraries(memos PRIVATE example-http SQLite::SQLite3 nlohmann_json::nlohmann_json)
set_target_properties(memos PROPERTIES UNITY_BUILD ON)

if(GORT_BUILD_TESTS)
    foreach(check IN ITEMS api bad_input survives_kill)
        add_test(NAME memos.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:memos> ${check})
        set_tests_properties(memos.${check} PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77)
    endforeach()
endif()
