add_library(gort
  base/error.cpp
  base/event.cpp
  base/pages.cpp
  base/report.cpp
  base/signal_chain.cpp
  base/slab_pool.cpp
  base/system.cpp
  base/threads.cpp
  chan/channel.cpp
  chan/select.cpp
  chan/selector.cpp
  chan/send_recv.cpp
  sched/census.cpp
  sched/crash_reports.cpp
  sched/dispatch.cpp
  sched/goroutine.cpp
  sched/housekeeping.cpp
  sched/janitor.cpp
  sched/monitor.cpp
  sched/proc_count.cpp
  sched/runtime.cpp
  sched/runtime_call.cpp
  sched/scheduler.cpp
  sched/search.cpp
  sched/spawn.cpp
  sched/timer_queue.cpp
  sched/wait.cpp
  sched/worker.cpp
  sched/worker_loop.cpp
  stack/guards.cpp
  stack/sanitizers.cpp
  stack/stack_pool.cpp
  sync/wait_group.cpp
  time/callback_timer.cpp
  time/sleep.cpp
  time/timer.cpp
  time/timer_feed.cpp)
add_library(gort::gort ALIAS gort)

target_include_directories(gort
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(gort PUBLIC cxx_std_23)
target_link_libraries(gort PRIVATE Boost::context Threads::Threads)

# A frame larger than a stack's guard would otherwise step over it.
target_compile_options(gort PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fstack-clash-protection>)

# The switch keeps no shadow stack, so the library must not claim to support one.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(gort PRIVATE -fcf-protection=none)
endif()

target_compile_options(gort PRIVATE -fno-semantic-interposition)
set_target_properties(gort PROPERTIES POSITION_INDEPENDENT_CODE ON)
