#pragma once

#include "support/support.hpp"

#include <cstring>

namespace gort::test {

/// Checks that an object can be destroyed while a partner is still returning from a call on it.
/// Each round builds a T and passes it to `use`, along with a function that has the partner begin
/// `release`. As soon as `use` returns the object is destroyed, and its memory must stay untouched.
template <class T, class... Args>
void expect_destructible_at_once(void (*use)(T&, const std::function<void()>& start_partner),
                                 void (*release)(T&), Args... arguments) {
    constexpr unsigned char poison = 0xA5;
    struct alignas(T) storage {
        std::array<unsigned char, sizeof(T)> bytes;
    };
    std::vector<storage> graves(300);
    const chan<std::reference_wrapper<T>> objects(1);
    crew partner;
    partner.start([&] {
        for (T& object : objects) release(object);
    });
    for (storage& grave : graves) {
        T* object = ::new (&grave) T(arguments...);
        use(*object, [&] { objects.send(*object); });
        std::destroy_at(object);
        std::memset(&grave, poison, sizeof grave);
    }
    objects.close();
    partner.join();
    for (const storage& grave : graves) {
        ASSERT_EQ(std::ranges::count(grave.bytes, poison), std::ssize(grave.bytes));
    }
}

} // namespace gort::test
