add_executable(gort-bench gort/main.cpp gort/channels.cpp gort/scheduler.cpp)
target_link_libraries(gort-bench PRIVATE gort::gort)
