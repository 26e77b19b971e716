add_executable(gallery
    blocking_call.cpp
    cancellation.cpp
    closing.cpp
    contention.cpp
    full_buffer.cpp
    main.cpp
    poller.cpp
    preemption.cpp
    rendezvous.cpp
    selecting.cpp
    spawn.cpp
    stealing.cpp
    timeout.cpp)
target_link_libraries(gallery PRIVATE gort::gort)
target_compile_options(gallery PRIVATE -O0 -g0) # for a quick compile
set_target_properties(gallery PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 INTERPROCEDURAL_OPTIMIZATION OFF)
