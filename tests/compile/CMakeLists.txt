# The build checks that the files compile without their misuses.
add_library(gort-misuse OBJECT cancellation.cpp misuse.cpp)
target_link_libraries(gort-misuse PRIVATE gort::gort)
gort_compile_quickly(gort-misuse)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set(options -ferror-limit=0)
endif()
foreach(name IN ITEMS cancellation misuse)
    add_test(NAME compile/${name} COMMAND ${CMAKE_COMMAND}
        -DCOMPILER=${CMAKE_CXX_COMPILER} -DOPTIONS=${options}
        -DINCLUDE=${PROJECT_SOURCE_DIR}/include -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp
        -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_errors.cmake)
endforeach()

add_test(NAME compile/binary COMMAND ${CMAKE_COMMAND}
    -DNM=${CMAKE_NM} -DREADELF=${CMAKE_READELF}
    -DLIBRARY=$<TARGET_FILE:gort::gort> -DPROGRAM=$<TARGET_FILE:gort-optimised-tests>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check_binary.cmake)

add_test(NAME compile/layers COMMAND ${CMAKE_COMMAND}
    -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.cmake)

set_tests_properties(compile/cancellation compile/misuse compile/binary compile/layers
    PROPERTIES TIMEOUT 120)
