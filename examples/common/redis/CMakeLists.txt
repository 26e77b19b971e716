include(../flags.cmake)

add_library(example-redis STATIC child.cpp local_redis.cpp)
target_link_libraries(example-redis PUBLIC example-flags gort::redis)
target_compile_options(example-redis PRIVATE -O1)
set_target_properties(example-redis PROPERTIES UNITY_BUILD ON)
