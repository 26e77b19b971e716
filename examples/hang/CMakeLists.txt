add_executable(hang hang.cpp)
target_link_libraries(hang PRIVATE gort::gort)
target_compile_options(hang PRIVATE -g)

if(GORT_BUILD_TESTS)
    add_test(NAME hang COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:hang>)
    set_tests_properties(hang PROPERTIES TIMEOUT 120)
endif()
