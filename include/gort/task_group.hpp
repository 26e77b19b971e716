// Goroutines that end with a scope, and fail together.
//
//     gort::with_tasks(ctx, [&](gort::task_group& group) {
//         group.set_limit(8);
//         for (const url& each : urls) group.go([&](gort::context stop) { fetch(stop, each); });
//     }); // all have ended here, and the first failure is thrown
//
// A task takes the group's context, or nothing. It fails by throwing, or by returning a failed
// result<void>, which is thrown as a std::system_error. The first failure cancels that context and
// becomes its cause. A task that only reports the context's own end yields to any other failure,
// and is no failure at all after cancel().
//
// What the tasks did is visible after wait(), and their captures have been destroyed by then.
#pragma once

#include <gort/context.hpp>
#include <gort/detail/task.hpp>
#include <gort/detail/wait_list.hpp>
#include <gort/go.hpp>
#include <gort/task.hpp>
#include <gort/wait_group.hpp>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gort {

/// Calls `body(group)`, waits for the tasks, and throws the first failure or returns what the body
/// did. A body that throws has failed as a task would; one that returns a failed result cancels.
/// The body's own local variables are gone before the wait, so tasks must not refer to them.
template <class Body>
auto with_tasks(const context& parent, Body&& body,
                std::source_location site = std::source_location::current());

class task_group {
    using site_type = std::source_location;

public:
    explicit task_group(const gort::context& parent = {}, site_type site = site_type::current());
    explicit task_group(const cancel_scope&& temporary) = delete;
    task_group(const task_group&) = delete;
    task_group& operator=(const task_group&) = delete;

    /// Cancels and joins. A failure that neither wait() nor get() has reported ends the process, or
    /// is printed if another exception is on its way.
    ~task_group();

    /// At most `limit` tasks run at once; negative means any number. Throws std::logic_error while
    /// tasks that were started under an earlier limit are running.
    void set_limit(std::ptrdiff_t limit);

    /// Starts a task, also after a failure. At the limit it waits, unless the caller is a task of
    /// this group: then the new task is queued, since waiting could deadlock.
    template <class F>
    void go(F&& function, site_type site = site_type::current()) {
        submit(*detail::make_void_task(std::forward<F>(function)), nullptr, site);
    }
    template <class F>
    void go(const go_options& options, F&& function, site_type site = site_type::current()) {
        submit(*detail::make_void_task(std::forward<F>(function)), &options, site);
    }

    /// False at the limit, and then `function` is left intact.
    template <class F>
    [[nodiscard]] bool try_go(F&& function, site_type site = site_type::current()) {
        return try_submit([&] { return detail::make_void_task(std::forward<F>(function)); }, site);
    }

    /// Like go(), and keeps the value. If a task of this group calls get() on a queued task, that
    /// one runs in its place.
    template <class F>
    [[nodiscard]] task<detail::task_value<F>> spawn(F&& function,
                                                    site_type site = site_type::current()) {
        return keep(detail::make_task(std::forward<F>(function)), nullptr, site);
    }
    template <class F>
    [[nodiscard]] task<detail::task_value<F>> spawn(const go_options& options, F&& function,
                                                    site_type site = site_type::current()) {
        return keep(detail::make_task(std::forward<F>(function)), &options, site);
    }

    /// Done after the first failure, cancel() or wait(), and when the parent is.
    [[nodiscard]] const gort::context& context() const noexcept { return scope_; }

    void cancel() noexcept;

    /// Waits for all tasks, those that they start included, and throws the first failure.
    void wait(site_type site = site_type::current());

    /// Also fails, with the tasks left running, if `limit` is done before they are.
    [[nodiscard]] result<void> wait(const gort::context& limit,
                                    site_type site = site_type::current());

private:
    friend detail::task_runner;
    template <class Body>
    friend auto with_tasks(const gort::context& parent, Body&& body, site_type site);

    template <class T>
    task<T> keep(detail::task_record::ref<detail::task_result<T>> record, const go_options* options,
                 site_type site) {
        record->finished = chan<unit>();
        submit(*record, options, site);
        return task<T>(std::move(record));
    }

    void submit(detail::task_record& record, const go_options* options, site_type site);
    bool try_submit(const std::function<detail::task_record::ref<>()>& make, site_type site);
    /// Takes the exception in flight as a failure, and waits. It need not throw.
    void abandon(site_type site);
    void conclude();

    cancel_scope scope_;
    wait_group running_;
    site_type site_;
    int exceptions_in_flight_ = std::uncaught_exceptions();
    std::atomic<bool> withdrawn_{false}; // the group's own cancel() came first

    // Under the lock.
    detail::short_lock lock_;
    std::atomic<std::ptrdiff_t> limit_{-1};
    std::ptrdiff_t slots_taken_ = 0;
    detail::wait_list submitters_;
    detail::task_record* oldest_queued_ = nullptr;
    detail::task_record* newest_queued_ = nullptr;

    // Each is set once, and holds a reference.
    std::atomic<detail::task_record*> first_failed_{nullptr};
    std::atomic<detail::task_record*> first_interrupted_{nullptr};
};

namespace detail {
template <class T>
inline constexpr bool is_result = false;
template <class T>
inline constexpr bool is_result<result<T>> = true;
} // namespace detail

template <class Body>
auto with_tasks(const context& parent, Body&& body, std::source_location site) {
    using returned = std::invoke_result_t<Body, task_group&>;
    task_group group(parent, site);
    const auto run_body = [&]() -> returned {
        try {
            return std::invoke(std::forward<Body>(body), group);
        } catch (...) {
            group.abandon(site);
            throw;
        }
    };
    if constexpr (std::is_void_v<returned>) {
        run_body();
        group.wait(site);
    } else {
        std::remove_cvref_t<returned> value = run_body();
        if constexpr (detail::is_result<decltype(value)>) {
            if (!value) group.cancel();
        }
        group.wait(site);
        return value;
    }
}

} // namespace gort
