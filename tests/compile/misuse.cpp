// Misuse that must not compile. The compiler must say each text that follows "error:" in a comment
// here, and without MISUSE the file must compile.
#include <gort/gort.hpp>

#include <memory>
#include <string>

namespace {

using namespace gort;
using box = std::unique_ptr<int>;

// What a constraint rules out needs no message of gort's own.
template <class Channel>
constexpr std::array abilities{requires(Channel c){c.send(1);
} // namespace
, requires(Channel c) { c.try_send(1); }, requires(Channel c) { c.close(); },
    requires(Channel c) { on_send(c, 1); }, requires(Channel c) { close_guard(c); },
    requires(Channel c) { c.recv(); }, requires(Channel c) { c.try_recv(); },
    requires(Channel c) { c.begin(); }, requires(Channel c) { on_recv(c); }
}
;
static_assert(abilities<send_chan<int>> ==
              std::array{true, true, true, true, true, false, false, false, false});
static_assert(abilities<recv_chan<int>> ==
              std::array{false, false, false, false, false, true, true, true, true});
static_assert(!std::is_constructible_v<chan<int>, recv_chan<int>>);
static_assert(!std::is_constructible_v<send_chan<int>, recv_chan<int>>);
static_assert(!std::is_constructible_v<chan<int>, double>);
static_assert(!std::is_convertible_v<int, chan<int>>);
static_assert(!std::is_convertible_v<int, interval>);

template <class... Args>
constexpr bool selectable = requires { gort::select(std::declval<Args>()...); };
static_assert(selectable<decltype(otherwise())>);
static_assert(!selectable<decltype(otherwise())&>, "a kept case could outlive its channel");
static_assert(!selectable<int, void*, void*, void*, void*>, "that is the POSIX function");

} // namespace

void misuse() {
    const chan<int> numbers(0);
    const chan<box> boxes;
    [[maybe_unused]] box held;
#ifdef MISUSE
    // error: a channel's element must be a movable, non-const object type
    const chan<const int> constants;
    // error: this element cannot be copied: send it with std::move
    boxes.send(held);
    // error: gort::go copies the callable and its arguments
    go([](box) {}, held);
    // error: gort::go cannot call this function with these arguments
    go([](int&) {}, 1);
    // error: the handler of on_recv takes a std::optional<T>
    static_cast<void>(on_recv(numbers, [](int) {}));
    // error: on_send needs a value of the channel's element type
    static_cast<void>(on_send(boxes, held));
    // error: the handler of on_send takes no arguments
    static_cast<void>(on_send(numbers, 1, [](int) {}));
    // error: the handler of on_timeout, on_deadline or otherwise takes no arguments
    static_cast<void>(otherwise([](int) {}));
    // error: a select takes at most one otherwise()
    select(otherwise(), otherwise());
    // error: the handlers of a select must return a common type
    select(on_recv(numbers, [] { return 1; }), otherwise([] { return std::string(); }));
    // error: after_func's function takes no arguments
    after_func(std::chrono::seconds(1), [](int) {});
    // error: ignoring return value
    numbers.try_send(1);
#endif
}
