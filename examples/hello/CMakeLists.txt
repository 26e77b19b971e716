add_executable(hello main.cpp)
target_link_libraries(hello PRIVATE example-http)
