// Attributes for Clang's -Wthread-safety, which checks at compile time that data is touched only
// under its lock. Other compilers see nothing.
//
//     gort::mutex lock;
//     int balance GORT_GUARDED_BY(lock);
//     void deposit(int amount) GORT_REQUIRES(lock);
#pragma once

#if defined(__clang__)
#define GORT_THREAD_SAFETY(...) __attribute__((__VA_ARGS__))
#else
#define GORT_THREAD_SAFETY(...)
#endif

#define GORT_GUARDED_BY(lock) GORT_THREAD_SAFETY(guarded_by(lock))
#define GORT_REQUIRES(...) GORT_THREAD_SAFETY(requires_capability(__VA_ARGS__))
#define GORT_REQUIRES_SHARED(...) GORT_THREAD_SAFETY(requires_shared_capability(__VA_ARGS__))
#define GORT_EXCLUDES(...) GORT_THREAD_SAFETY(locks_excluded(__VA_ARGS__))
/// For a function that the analysis cannot follow, such as one that unlocks for another goroutine.
#define GORT_NO_THREAD_SAFETY_ANALYSIS GORT_THREAD_SAFETY(no_thread_safety_analysis)
