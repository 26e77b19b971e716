// One value for each goroutine: what thread_local is to threads.
//
//     gort::local<std::string> request_id;
//     *request_id = "a41f";          // other goroutines have their own
#pragma once

#include <gort/detail/errno.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

namespace gort {
namespace detail {

using local_value = std::unique_ptr<void, void (*)(void*)>;

struct local_kind {
    std::function<local_value()> make;
};

void* find_local(const std::shared_ptr<const local_kind>& kind);

} // namespace detail

/// A goroutine's value is made at its first use, and is not inherited. It is destroyed when the
/// goroutine ends, newest first, before a wait_group counts it done; that destructor may wait. A
/// plain thread has a value too. References are valid until the goroutine or the local ends.
template <class T>
class local {
public:
    /// Each value starts as T().
    local()
        requires std::default_initializable<T>
        : local(std::in_place, [] { return T(); }) {}

    /// Each value starts as a copy of `initial`.
    explicit local(T initial)
        requires std::copy_constructible<T>
        : local(std::in_place, [initial = std::move(initial)] { return initial; }) {}

    /// Each value starts as what `make` returns. Goroutines may call it at the same time.
    template <std::copy_constructible Make>
        requires std::same_as<std::invoke_result_t<const Make&>, T>
    local(std::in_place_t /*tag*/, Make make)
        : kind_(std::make_shared<detail::local_kind>(detail::local_kind{[make = std::move(make)] {
              return detail::local_value(new T(make()),
                                         [](void* value) { delete static_cast<T*>(value); });
          }})) {}

    local(const local&) = delete;
    local& operator=(const local&) = delete;
    ~local() = default;

    T* operator->() const { return static_cast<T*>(detail::find_local(kind_)); }
    T& operator*() const { return *operator->(); }

private:
    std::shared_ptr<const detail::local_kind> kind_;
};

} // namespace gort
