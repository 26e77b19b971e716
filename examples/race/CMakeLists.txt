# All that the race detector needs: the flag, on the program alone.
add_executable(race-counter counter.cpp)
target_link_libraries(race-counter PRIVATE gort::gort)
set_target_properties(race-counter PROPERTIES OUTPUT_NAME race)
target_compile_options(race-counter PRIVATE -fsanitize=thread -O1 -g)
target_link_options(race-counter PRIVATE -fsanitize=thread)

if(GORT_BUILD_TESTS)
    add_test(NAME race-counter COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:race-counter>)
    set_tests_properties(race-counter PROPERTIES TIMEOUT 120)
endif()
