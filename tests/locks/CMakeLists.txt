gort_add_test_program(gort-lock-tests)
foreach(name IN ITEMS mutexes coordination giving_up)
    target_sources(gort-lock-tests PRIVATE ${name}.cpp)
    gort_add_run(locks/${name} COMMAND gort-lock-tests locks/${name}.cpp)
endforeach()

# The build checks that the file compiles without its misuses.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    add_library(gort-thread-safety OBJECT thread_safety.cpp)
    target_link_libraries(gort-thread-safety PRIVATE gort::gort)
    target_compile_options(gort-thread-safety PRIVATE -Werror=thread-safety -O0 -g0)

    add_test(NAME locks/thread_safety COMMAND ${CMAKE_COMMAND}
        -DCOMPILER=${CMAKE_CXX_COMPILER} -DOPTIONS=-Werror=thread-safety
        -DINCLUDE=${PROJECT_SOURCE_DIR}/include
        -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/thread_safety.cpp
        -P ${PROJECT_SOURCE_DIR}/tests/compile/expect_errors.cmake)
    set_tests_properties(locks/thread_safety PROPERTIES TIMEOUT 120)
endif()
