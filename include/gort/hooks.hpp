// Running a program's own code as each goroutine starts and exits.
//
//     const gort::goroutine_hooks log({
//         .on_start = [](const gort::goroutine_info& one) { std::clog << one.id << " starts\n"; },
//     });
#pragma once

#include <cstdint>
#include <functional>
#include <source_location>
#include <string_view>

namespace gort {

struct goroutine_info {
    std::uint64_t id;
    std::uint64_t parent_id; // zero for a plain thread or a timer
    std::string_view name;   // valid during the call
    std::source_location start_site;
};

/// While this lives its functions run on every goroutine outside simulations, before and after that
/// goroutine's own code, and so concurrently. An exception that leaves one is fatal. They may use
/// gort, but must not make or destroy hooks, nor wait for another goroutine to start or exit.
class [[nodiscard]] goroutine_hooks {
public:
    struct functions {
        std::function<void(const goroutine_info&)> on_start = nullptr;
        /// Also for goroutines that started earlier. `local` values are still there.
        std::function<void(const goroutine_info&)> on_exit = nullptr;
    };

    /// Several may exist. Earlier ones run first at a start, and last at an exit.
    explicit goroutine_hooks(functions to_call);
    goroutine_hooks(const goroutine_hooks&) = delete;
    goroutine_hooks& operator=(const goroutine_hooks&) = delete;
    /// Waits for calls that are under way.
    ~goroutine_hooks();

private:
    functions functions_;
};

} // namespace gort
