// Misuse of contexts and tasks that must not compile, in the manner of misuse.cpp.
#include <gort/gort.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <type_traits>
#include <utility>

namespace {

using namespace gort;
using namespace std::chrono_literals;

/// Whatever would keep a scope's context past the statement takes a named scope only.
template <class Scope>
constexpr bool all_or_none_keep(bool expected) {
    const auto takes = [](auto use) { return std::is_invocable_v<decltype(use), Scope>; };
#define KEEPS(use) takes([]<class S>(S&& scope) -> decltype(void(use)) {})
    const std::array kept{std::is_constructible_v<context, Scope>,
                          std::is_assignable_v<context&, Scope>,
                          std::is_constructible_v<task_group, Scope>,
                          std::is_constructible_v<cancel_callback, Scope, void (*)()>,
                          KEEPS(with_cancel(std::forward<S>(scope))),
                          KEEPS(with_timeout(std::forward<S>(scope), 1s)),
                          KEEPS(with_deadline(std::forward<S>(scope), clock::now())),
                          KEEPS(with_value(std::forward<S>(scope), 1)),
                          KEEPS(with_stop_token(std::forward<S>(scope), {})),
                          KEEPS(with_signals(std::forward<S>(scope))),
                          KEEPS(std::forward<S>(scope).done()),
                          KEEPS(std::forward<S>(scope).stop_token()),
                          KEEPS(std::declval<chan<int>>().range(std::forward<S>(scope)))};
#undef KEEPS
    return std::ranges::all_of(kept, [&](bool one) { return one == expected; });
}
static_assert(all_or_none_keep<cancel_scope&>(true));
static_assert(all_or_none_keep<const cancel_scope&>(true));
static_assert(all_or_none_keep<cancel_scope>(false));

static_assert(!std::is_copy_constructible_v<cancel_scope>, "the copy's end would cancel both");
static_assert(!std::is_move_constructible_v<task_group>, "its tasks refer to it");

} // namespace

void misuse_cancellation(context ctx) {
    const chan<int> numbers;
    task_group group(ctx);
    selector cases;
    [[maybe_unused]] auto move_only = [box = std::make_unique<int>()] {};
    static_cast<void>(numbers.recv(with_timeout(ctx, 1s))); // a temporary may serve one wait
#ifdef MISUSE
    // error: deleted
    ctx = with_timeout(ctx, 1s);
    // error: a selector would outlive this temporary cancel_scope
    cases.add(on_done(with_timeout(ctx, 1s)));
    // error: the handler of on_done takes no arguments
    select(on_done(ctx, [](int) {}));
    // error: a task takes a gort::context, or no arguments
    group.go([](int) {});
    // error: what this task returns would be lost
    group.go([] { return result<int>(); });
    // error: a task_group copies the function
    group.go(move_only);
    // error: ignoring return value
    numbers.send(ctx, 1);
#endif
}
