gort_add_component(redis
    src/client.cpp src/consumer.cpp src/dialer.cpp src/error.cpp src/link.cpp src/message.cpp
    src/protocol.cpp src/queue.cpp src/reply.cpp src/router.cpp src/stream.cpp src/vetting.cpp)
gort_link_library(redis PRIVATE PkgConfig::hiredis PKG_CONFIG hiredis DEBIAN libhiredis-dev)
set_target_properties(gort-redis PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# All three start servers of their own with this.
if(GORT_BUILD_TESTS OR GORT_BUILD_EXAMPLES OR GORT_BUILD_BENCH)
    add_subdirectory(${PROJECT_SOURCE_DIR}/examples/common/redis local-server)
endif()
