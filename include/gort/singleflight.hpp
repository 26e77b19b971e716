// Merging calls that ask for the same thing at the same time.
//
//     gort::singleflight<std::string, page> fetches;
//     auto [front, shared] = fetches.call(url, [&] { return fetch(url); });
//
// One function runs for a key at a time. Those who ask meanwhile wait for it, see what it did, and
// get a copy of its value or its exception. Nothing is cached: the next call runs a function again.
// A function that asks for its own key waits for ever.
#pragma once

#include <gort/chan.hpp>
#include <gort/context.hpp>
#include <gort/detail/wait_limit.hpp>
#include <gort/error.hpp>
#include <gort/lock_guard.hpp>
#include <gort/mutex.hpp>
#include <gort/once.hpp>
#include <gort/wait_group.hpp>

#include <concepts>
#include <cstddef>
#include <exception>
#include <expected>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

namespace gort {

template <class F, class Value>
concept function_returning = std::convertible_to<std::invoke_result_t<F>, Value>;

template <class Key, std::copy_constructible Value, class Hash = std::hash<Key>,
          class Equal = std::equal_to<Key>>
class singleflight {
    using site_type = std::source_location;

public:
    struct answer {
        Value value;
        /// Whether more than one caller got it.
        bool shared;
    };
    /// The answer, or what the function threw.
    using reply = std::expected<answer, std::exception_ptr>;

    singleflight() = default;
    singleflight(const singleflight&) = delete;
    singleflight& operator=(const singleflight&) = delete;
    /// Waits for the functions that start() is running.
    ~singleflight() = default;

    /// Runs `function` on the caller, unless one is running for `key` already.
    template <function_returning<Value> F>
    answer call(const Key& key, F&& function, site_type site = site_type::current()) {
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a wait without limit never gives up
        return *call_within(key, std::forward<F>(function), {site});
    }

    /// Fails with the context's error rather than start `function` or go on waiting for another
    /// caller's. To be able to walk away from one's own function too, use start().
    template <function_returning<Value> F>
    [[nodiscard]] result<answer> call(const context& scope, const Key& key, F&& function,
                                      site_type site = site_type::current()) {
        if (!scope.err()) {
            auto got = call_within(key, std::forward<F>(function), {.site = site, .scope = &scope});
            if (got) return std::move(*got);
        }
        return std::unexpected(scope.err());
    }

    /// Like call(), but does not wait: `function` is moved to a new goroutine if it has to run. The
    /// channel gets one reply, which nobody has to receive, and is never closed.
    template <function_returning<Value> F>
    recv_chan<reply> start(const Key& key, F function, site_type site = site_type::current()) {
        const chan<reply> replies(1);
        const auto [joined, leads] = join(key, replies, site);
        if (!leads) return replies;
        try {
            auto body = [this, led = joined, work = std::move(function), site]() mutable {
                lead(*led, std::move(work), site);
            };
            leaders_.go({std::move(body), site});
        } catch (...) {
            joined->thrown = std::current_exception();
            land(*joined, site);
        }
        return replies;
    }

    /// The next call for `key` runs a function of its own. Those who wait keep the old one's
    /// answer.
    void forget(const Key& key, site_type site = site_type::current()) {
        const lock_guard hold(lock_, site);
        flights_.erase(key); // its leader keeps the flight alive
    }

private:
    struct flight {
        explicit flight(Key its_key) : key(std::move(its_key)) {}

        const Key key; // a copy, since the function may change the caller's

        // The leader's until `finished`, and constant from then on.
        std::optional<Value> value;
        std::exception_ptr thrown;
        detail::once_state finished;

        // Under the lock until `landed`, and constant from then on.
        std::size_t callers = 0;
        std::vector<send_chan<reply>> listeners;
        bool landed = false;

        [[nodiscard]] answer copy_answer() const {
            if (!value) std::rethrow_exception(thrown);
            return {*value, callers > 1};
        }
    };

    /// The flight for `key`, and whether it is new, so that the caller must lead it.
    std::pair<std::shared_ptr<flight>, bool> join(const Key& key, send_chan<reply> listener,
                                                  site_type site) {
        const lock_guard hold(lock_, site);
        const auto found = flights_.find(key);
        const bool leads = found == flights_.end();
        auto joined = leads ? std::make_shared<flight>(key) : found->second;
        if (listener) joined->listeners.push_back(std::move(listener));
        if (leads) {
            detail::begin_once(joined->finished, {site}, detail::once_user::singleflight);
            flights_.emplace(key, joined);
        }
        ++joined->callers;
        return {std::move(joined), leads};
    }

    template <class F>
    std::optional<answer> call_within(const Key& key, F&& function,
                                      const detail::wait_limit& limit) {
        const auto [joined, leads] = join(key, nullptr, limit.site);
        if (leads) {
            lead(*joined, std::forward<F>(function), limit.site);
        } else if (!await(*joined, limit)) {
            return std::nullopt;
        }
        return joined->copy_answer();
    }

    bool await(flight& joined, const detail::wait_limit& limit) {
        const auto turn =
            detail::begin_once(joined.finished, limit, detail::once_user::singleflight);
        if (turn == detail::once_turn::finished) return true;
        const lock_guard hold(lock_, limit.site);
        if (!joined.landed) --joined.callers;
        return joined.landed;
    }

    template <class F>
    void lead(flight& led, F&& function, site_type site) noexcept {
        try {
            led.value.emplace(std::invoke(std::forward<F>(function)));
        } catch (...) {
            led.thrown = std::current_exception();
        }
        land(led, site);
    }

    void land(flight& led, site_type site) noexcept {
        {
            const lock_guard hold(lock_, site);
            led.landed = true;
            const auto found = flights_.find(led.key);
            if (found != flights_.end() && found->second.get() == &led) flights_.erase(found);
        }
        detail::finish_once(led.finished);
        for (const send_chan<reply>& listener : led.listeners) {
            try {
                listener.send(led.copy_answer(), site);
            } catch (...) {
                listener.send(std::unexpected(std::current_exception()), site);
            }
        }
    }

    mutex lock_;
    std::unordered_map<Key, std::shared_ptr<flight>, Hash, Equal> flights_ GORT_GUARDED_BY(lock_);
    wait_group leaders_; // last, so that it waits before the rest is destroyed
};

} // namespace gort
