// All of gort's core.
#pragma once

#include <gort/chan.hpp>
#include <gort/clock.hpp>
#include <gort/condition_variable.hpp>
#include <gort/context.hpp>
#include <gort/error.hpp>
#include <gort/go.hpp>
#include <gort/lock_guard.hpp>
#include <gort/mutex.hpp>
#include <gort/once.hpp>
#include <gort/procs.hpp>
#include <gort/run.hpp>
#include <gort/select.hpp>
#include <gort/selector.hpp>
#include <gort/semaphore.hpp>
#include <gort/shared_mutex.hpp>
#include <gort/signal.hpp>
#include <gort/singleflight.hpp>
#include <gort/sleep.hpp>
#include <gort/task.hpp>
#include <gort/task_group.hpp>
#include <gort/thread_safety.hpp>
#include <gort/timer.hpp>
#include <gort/wait_group.hpp>
