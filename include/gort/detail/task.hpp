// A task as the library sees it, and the typed layers on top.
#pragma once

#include <gort/chan.hpp>
#include <gort/context.hpp>
#include <gort/error.hpp>
#include <gort/go.hpp>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

namespace gort {
class task_group;
}

namespace gort::detail {

struct task_runner;

/// Shared by the task's goroutine, its handle if it has one, and its group if it failed.
class task_record {
public:
    task_record() = default;
    task_record(const task_record&) = delete;
    task_record& operator=(const task_record&) = delete;

    struct releaser {
        void operator()(task_record* record) const noexcept;
    };
    template <class Record = task_record>
    using ref = std::unique_ptr<Record, releaser>;

    /// Each rethrows what the task threw. The second returns the context's error, if that came
    /// first.
    void await(std::source_location site);
    std::error_code await(const context& limit, std::source_location site);

    chan<unit> finished{nullptr}; // nil for a task with no handle

protected:
    virtual ~task_record() = default;

private:
    friend task_runner;

    /// Returns the error of a failed result<void>.
    virtual std::optional<std::error_code> run(const context& group_context) = 0;
    virtual void destroy_function() noexcept = 0;

    std::atomic<std::size_t> references_{1};
    task_group* group_ = nullptr;            // may be gone once the task has finished
    const wait_group* counted_by_ = nullptr; // of that group
    std::source_location site_;
    std::string name_;
    std::size_t stack_size_ = default_stack_size;

    std::exception_ptr failure_;
    bool threw_ = false;
    std::atomic<bool> seen_{false};

    // Under the group's lock, until the task starts.
    bool has_slot_ = false;
    bool queued_ = false;
    task_record* next_ = nullptr;
    task_record* previous_ = nullptr;
};

template <class T>
struct task_result : task_record {
    std::optional<std::conditional_t<std::is_void_v<T>, unit, T>> value;
};

template <class F>
concept task_function = std::invocable<F, context> || std::invocable<F>;

template <task_function F>
auto call_task(F&& function, const context& group_context) {
    if constexpr (std::invocable<F, context>) {
        return std::invoke(std::forward<F>(function), context(group_context));
    } else {
        return std::invoke(std::forward<F>(function));
    }
}

template <class F>
using task_value = decltype(call_task(std::declval<std::decay_t<F>>(), context()));

template <class F>
class task_body final : public task_result<task_value<F>> {
public:
    template <class Given>
    task_body(std::in_place_t tag, Given&& function)
        : function_(tag, std::forward<Given>(function)) {}

private:
    // NOLINTBEGIN(bugprone-unchecked-optional-access): it runs once, before destroy_function()
    std::optional<std::error_code> run(const context& group_context) override {
        if constexpr (std::is_void_v<task_value<F>>) {
            call_task(std::move(*function_), group_context);
            this->value.emplace();
        } else {
            [[maybe_unused]] auto& kept =
                this->value.emplace(call_task(std::move(*function_), group_context));
            if constexpr (std::same_as<task_value<F>, result<void>>) {
                if (!kept) return kept.error();
            }
        }
        return std::nullopt;
    }
    // NOLINTEND(bugprone-unchecked-optional-access)
    void destroy_function() noexcept override { function_.reset(); }

    std::optional<F> function_;
};

template <class F>
task_record::ref<task_result<task_value<F>>> make_task(F&& function) {
    static_assert(std::constructible_from<std::decay_t<F>, F>,
                  "a task_group copies the function: pass a move-only one with std::move");
    return task_record::ref<task_result<task_value<F>>>(
        new task_body<std::decay_t<F>>(std::in_place, std::forward<F>(function)));
}

/// For a task whose value no one can ask for.
template <class F>
task_record::ref<> make_void_task(F&& function) {
    constexpr bool callable = task_function<std::decay_t<F>>;
    static_assert(callable, "a task takes a gort::context, or no arguments");
    if constexpr (callable) {
        static_assert(std::is_void_v<task_value<F>> || std::same_as<task_value<F>, result<void>>,
                      "what this task returns would be lost: return void or result<void>, or start "
                      "it with spawn()");
        return make_task(std::forward<F>(function));
    } else {
        return nullptr;
    }
}

} // namespace gort::detail
