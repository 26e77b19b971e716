// Doing something exactly once.
//
//     constinit gort::once loaded;
//     loaded.call([] { load(settings); });
//
//     gort::once_value settings([] { return read_settings(); });
//     use(settings());
//
// The first caller runs the function, the others wait for it, and what it did is visible to all of
// them. It may park. Calling the same once from inside it waits for ever.
#pragma once

#include <gort/context.hpp>
#include <gort/detail/lock_state.hpp>
#include <gort/detail/wait_limit.hpp>
#include <gort/error.hpp>

#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gort {

namespace detail {

enum class once_turn : std::uint8_t { first, finished, gave_up };
enum class once_user : std::uint8_t { once, singleflight };

/// Whoever is told `first` must call finish_once(). The others wait for that.
once_turn begin_once(once_state& state, const wait_limit& limit, once_user user) noexcept;
void finish_once(once_state& state) noexcept;
/// The common case of begin_once(). It may say no although the answer is yes.
bool is_finished(const once_state& state) noexcept;

} // namespace detail

class once {
    using site_type = std::source_location;

public:
    constexpr once() noexcept = default;
    once(const once&) = delete;
    once& operator=(const once&) = delete;
    ~once() = default;

    /// If `function` throws, its caller gets the exception and it still counts as done.
    template <std::invocable F>
    void call(F&& function, site_type site = site_type::current()) {
        if (!detail::is_finished(state_)) call_within(std::forward<F>(function), {site});
    }

    /// Fails with the context's error rather than start `function` or go on waiting for another
    /// caller's. A function that has started is not interrupted.
    template <std::invocable F>
    [[nodiscard]] result<void> call(const context& scope, F&& function,
                                    site_type site = site_type::current()) {
        if (call_within(std::forward<F>(function), {.site = site, .scope = &scope})) return {};
        return std::unexpected(scope.err());
    }

private:
    template <class F>
    bool call_within(F&& function, const detail::wait_limit& limit) {
        const detail::once_turn turn = detail::begin_once(state_, limit, detail::once_user::once);
        if (turn != detail::once_turn::first) return turn == detail::once_turn::finished;
        struct finisher {
            detail::once_state& state;
            ~finisher() { detail::finish_once(state); }
        } const afterwards{state_};
        static_cast<void>(std::invoke(std::forward<F>(function)));
        return true;
    }

    detail::once_state state_;
};

/// Runs a function on first use, and gives every caller its value or throws its exception.
template <std::invocable F>
class once_value {
    using site_type = std::source_location;

public:
    using value_type = std::remove_cvref_t<std::invoke_result_t<F>>;
    /// Both are void if the function returns nothing.
    using reference = std::conditional_t<std::is_void_v<value_type>, void,
                                         std::add_lvalue_reference_t<const value_type>>;
    using reference_wrapper = std::conditional_t<std::is_void_v<value_type>, void,
                                                 std::reference_wrapper<const value_type>>;

    constexpr explicit once_value(F function) : function_(std::move(function)) {}

    reference operator()(site_type site = site_type::current()) {
        once_.call([this] { outcome_.emplace(function_); }, site);
        return get();
    }

    /// Fails as once::call() does.
    [[nodiscard]] result<reference_wrapper> operator()(const context& scope,
                                                       site_type site = site_type::current()) {
        const result<void> ran = once_.call(scope, [this] { outcome_.emplace(function_); }, site);
        if (!ran) return std::unexpected(ran.error());
        if constexpr (std::is_void_v<value_type>) {
            get();
            return {};
        } else {
            return std::cref(get());
        }
    }

private:
    struct nothing {
        explicit nothing(F& function) { std::invoke(std::move(function)); }
    };
    struct something { // built in place, so that the value need not be movable
        explicit something(F& function) : value(std::invoke(std::move(function))) {}
        std::conditional_t<std::is_void_v<value_type>, int, value_type> value;
    };
    struct outcome {
        explicit outcome(F& function) noexcept {
            try {
                returned.emplace(function);
            } catch (...) {
                thrown = std::current_exception();
            }
        }
        std::optional<std::conditional_t<std::is_void_v<value_type>, nothing, something>> returned;
        std::exception_ptr thrown;
    };

    // NOLINTBEGIN(bugprone-unchecked-optional-access): the once has finished
    reference get() {
        if (!outcome_->returned) std::rethrow_exception(outcome_->thrown);
        if constexpr (!std::is_void_v<value_type>) return outcome_->returned->value;
    }
    // NOLINTEND(bugprone-unchecked-optional-access)

    F function_;
    once once_;
    std::optional<outcome> outcome_;
};

} // namespace gort
