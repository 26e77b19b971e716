// Packs a callable and its arguments into a new goroutine.
#pragma once

#include <gort/detail/errno.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <source_location>
#include <tuple>
#include <type_traits>
#include <utility>

namespace gort {
struct go_options;
class wait_group;
} // namespace gort

namespace gort::detail {

struct goroutine;

struct closure_type {
    std::size_t size;
    std::size_t alignment;
    void (*run_and_destroy)(void* closure);
};

struct prepared_goroutine {
    goroutine* record;
    void* closure; // uninitialised
};

/// Reserves a goroutine, which must then be launched or discarded. `options` may be null.
prepared_goroutine prepare_goroutine(const closure_type& type, const go_options* options,
                                     std::source_location site);
void launch_goroutine(goroutine* record) noexcept;
/// `group` counts the goroutine until it has ended.
void launch_goroutine(goroutine* record, wait_group& group) noexcept;
void discard_goroutine(goroutine* record) noexcept;

template <class F, class... Args>
struct bound_call {
    F function;
    [[no_unique_address]] std::tuple<Args...> arguments;

    static void run_and_destroy(void* storage) {
        auto* self = static_cast<bound_call*>(storage);
        static_cast<void>(std::apply(std::move(self->function), std::move(self->arguments)));
        std::destroy_at(self);
    }
    static constexpr closure_type type{sizeof(bound_call), alignof(bound_call), &run_and_destroy};
};

/// The callable of a go() call, with the place of that call. As a parameter that converts from any
/// callable, it can capture the place although a parameter pack follows it.
template <class... Args>
class located_callable {
public:
    template <class F>
        requires(!std::same_as<std::remove_cvref_t<F>, go_options> &&
                 !std::same_as<std::remove_cvref_t<F>, located_callable>)
    // NOLINTNEXTLINE(*-missing-std-forward): start_as() forwards it
    located_callable(F&& function, std::source_location site = std::source_location::current())
        : site_(site) {
        constexpr bool storable = std::constructible_from<std::decay_t<F>, F> &&
                                  (std::constructible_from<std::decay_t<Args>, Args> && ...);
        constexpr bool callable = std::invocable<std::decay_t<F>, std::decay_t<Args>...>;
        static_assert(storable, "gort::go copies the callable and its arguments: "
                                "pass a move-only one with std::move");
        static_assert(callable, "gort::go cannot call this function with these arguments; they are "
                                "copied, so pass a reference with std::ref");
        if constexpr (std::is_function_v<std::remove_reference_t<F>>) {
            function_ = reinterpret_cast<const void*>(&function);
        } else {
            function_ = std::addressof(function);
        }
        if constexpr (storable && callable) start_ = &start_as<F>;
    }

    void start(const go_options* options, wait_group* group, Args&&... arguments) const {
        start_(*this, options, group, std::forward<Args>(arguments)...);
    }

private:
    template <class F>
    static void start_as(const located_callable& self, const go_options* options, wait_group* group,
                         Args&&... arguments) {
        using closure = bound_call<std::decay_t<F>, std::decay_t<Args>...>;
        auto* function =
            reinterpret_cast<std::remove_reference_t<F>*>(const_cast<void*>(self.function_));
        const prepared_goroutine prepared = prepare_goroutine(closure::type, options, self.site_);
        try {
            ::new (prepared.closure)
                closure{std::decay_t<F>(std::forward<F>(*function)),
                        std::tuple<std::decay_t<Args>...>(std::forward<Args>(arguments)...)};
        } catch (...) {
            discard_goroutine(prepared.record);
            throw;
        }
        if (group != nullptr) {
            launch_goroutine(prepared.record, *group);
        } else {
            launch_goroutine(prepared.record);
        }
    }

    const void* function_ = nullptr;
    void (*start_)(const located_callable&, const go_options*, wait_group*, Args&&...) = nullptr;
    std::source_location site_;
};

/// Keeps Args from being deduced from the callable.
template <class... Args>
using callable_with = std::type_identity_t<located_callable<Args...>>;

} // namespace gort::detail
