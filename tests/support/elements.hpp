// One element type for each of the four ways in which a channel moves values. Each is made from
// a number, and gives it back; a damaged or moved-from one gives `damaged`.
#pragma once

#include <gort/chan.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

namespace gort::test {

inline constexpr int damaged = -1;
inline constexpr int no_value = -2;

class word {
public:
    explicit word(int number) : number_(number) {}
    [[nodiscard]] int number() const { return number_; }

private:
    int number_;
};

class bulky {
public:
    explicit bulky(int number) { copies_.fill(number); }
    [[nodiscard]] int number() const {
        const bool whole = std::ranges::all_of(copies_, [&](int one) { return one == copies_[0]; });
        return whole ? copies_[0] : damaged;
    }

private:
    std::array<int, 37> copies_{};
};

class boxed {
public:
    explicit boxed(int number) : box_(std::make_unique<int>(number)) {}
    [[nodiscard]] int number() const { return box_ ? *box_ : damaged; }

private:
    std::unique_ptr<int> box_;
};

class plainly_boxed : public boxed {
    using boxed::boxed;
};

static_assert(detail::kind_of<word> == detail::element_kind::word);
static_assert(detail::kind_of<bulky> == detail::element_kind::bytes);
static_assert(detail::kind_of<boxed> == detail::element_kind::object);

/// The number in an optional or a result.
template <class Holder>
[[nodiscard]] int number_in(const Holder& held) {
    return held ? held->number() : no_value;
}

} // namespace gort::test

template <>
inline constexpr bool gort::plainly_movable<gort::test::plainly_boxed> = true;
