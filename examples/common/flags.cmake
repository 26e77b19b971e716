# The Redis component's tests and benchmark need this too, with or without the examples.
include_guard(GLOBAL)

add_library(example-flags STATIC ${CMAKE_CURRENT_LIST_DIR}/flags.cpp)
target_include_directories(example-flags PUBLIC ${CMAKE_CURRENT_LIST_DIR}/..)
target_link_libraries(example-flags PUBLIC gort::gort)
