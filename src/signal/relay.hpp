// Carries signals from their handler to those who watch them.
//
// A handler may interrupt gort anywhere, so it only sets a bit and signals an event. A plain
// thread, which exists while anything is watched, does the rest.
#pragma once

#include <bitset>
#include <csignal>
#include <span>

namespace gort::detail {

/// Outside the runtime. A derived class calls stop() before its members are destroyed.
class signal_listener {
public:
    /// Whether deliver() may wake a goroutine.
    enum class purpose : bool { observes, wakes };

    explicit signal_listener(purpose its_purpose = purpose::wakes) noexcept
        : purpose_(its_purpose) {}
    signal_listener(const signal_listener&) = delete;
    signal_listener& operator=(const signal_listener&) = delete;
    virtual ~signal_listener() = default;

    /// Throws std::invalid_argument, or std::system_error if no thread can be made.
    void start(std::span<const int> signals);
    /// Once it returns, deliver() is not running and will not be called. It may be repeated.
    void stop() noexcept;

private:
    friend class signal_relay;

    /// On the relay's thread. It must not wait, start() or stop().
    virtual void deliver(int signal) noexcept = 0;

    purpose purpose_;
    std::bitset<NSIG> watched_;
    signal_listener* next_ = nullptr;
};

/// Whether a signal could still wake a goroutine.
[[nodiscard]] bool signals_may_wake() noexcept;

/// Whether the handler is the relay's.
[[nodiscard]] bool is_relayed(const struct sigaction& disposition) noexcept;

} // namespace gort::detail
