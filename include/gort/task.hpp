// The value of one task of a group.
//
//     gort::task<page> front = group.spawn(load_front_page);
//     show(front.get());
//
// What the task did is visible after get(), and after a select case on it has won.
#pragma once

#include <gort/detail/task.hpp>
#include <gort/select.hpp>

#include <concepts>
#include <source_location>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace gort {

template <class T>
class task;

/// A case of select that is ready once the task has ended, in any way. The handler may call get().
template <class T, class Handler = detail::no_handler>
[[nodiscard]] auto on_done(const task<T>& watched, Handler handler = {},
                           std::source_location site = std::source_location::current()) {
    static_assert(std::invocable<Handler&>, "the handler of on_done takes no arguments");
    detail::channel* finished =
        watched ? detail::channel_access::of(watched.record_->finished) : nullptr;
    return detail::recv_case<unit, Handler>(finished, nullptr, std::move(handler), site);
}

/// Made by task_group::spawn(). It may outlive its group, and dropping it does not stop the task.
template <class T>
class task {
    using site_type = std::source_location;

public:
    /// No task, as a moved-from one is. It is never ready, and select ignores it.
    task() noexcept = default;
    explicit operator bool() const noexcept { return record_ != nullptr; }

    /// Waits, and then rethrows what the task threw or moves its value out. Throws std::logic_error
    /// if there is no task, or the value has been taken already.
    T get(site_type site = site_type::current()) const { // NOLINT(modernize-use-nodiscard)
        record().await(site);
        return take();
    }

    /// Also fails if the context is done before the task is.
    [[nodiscard]] result<T> get(const context& limit, site_type site = site_type::current()) const {
        if (const std::error_code error = record().await(limit, site))
            return std::unexpected(error);
        if constexpr (std::is_void_v<T>) {
            return {};
        } else {
            return result<T>(std::in_place, take());
        }
    }

    /// Whether get() would return without waiting.
    [[nodiscard]] bool ready() const { return select(on_done(*this), otherwise()) == 0; }

private:
    friend task_group;
    template <class Value, class Handler>
    friend auto on_done(const task<Value>& watched, Handler handler, std::source_location site);
    using record_ref = detail::task_record::ref<detail::task_result<T>>;

    explicit task(record_ref record) noexcept : record_(std::move(record)) {}

    [[nodiscard]] detail::task_result<T>& record() const {
        if (!record_) throw std::logic_error("gort: get() on a task that is empty or moved from");
        return *record_;
    }

    T take() const { // NOLINT(modernize-use-nodiscard): T may be void
        if constexpr (!std::is_void_v<T>) {
            auto& held = record_->value;
            if (!held)
                throw std::logic_error("gort: the value of this task has been taken already");
            T value = std::move(*held);
            held.reset();
            return value;
        }
    }

    record_ref record_;
};

} // namespace gort
