#include "signal/relay.hpp"

#include "base/atomics.hpp"
#include "base/event.hpp"
#include "base/threads.hpp"
#include "sched/preemption.hpp"
#include "sched/runtime.hpp"
#include "sched/scheduler.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <stdexcept>
#include <string>

namespace gort::detail {
namespace {

void check_watchable(int signal) {
    constexpr std::array refused{SIGKILL, SIGSTOP, SIGSEGV,          SIGBUS,
                                 SIGFPE,  SIGILL,  preemption_signal};
    struct sigaction present{};
    if (sigaction(signal, nullptr, &present) != 0 || std::ranges::count(refused, signal) != 0) {
        throw std::invalid_argument("gort: signal " + std::to_string(signal) +
                                    " cannot be watched");
    }
}

} // namespace

/// There is one, since dispositions belong to the process.
class signal_relay {
public:
    void add(signal_listener& listener) {
        const std::lock_guard serial(changing_);
        if (!signals_are_watched()) start_relaying();
        const std::lock_guard hold(listing_);
        if (listener.purpose_ == signal_listener::purpose::wakes) wakers_.fetch_add(1, relaxed);
        listener.next_ = std::exchange(listeners_, &listener);
        for (std::size_t signal = 1; signal < NSIG; ++signal) {
            if (listener.watched_[signal] && slots_[signal].watchers++ == 0) install(signal);
        }
    }

    void remove(signal_listener& listener) noexcept {
        const std::lock_guard serial(changing_);
        {
            const std::lock_guard hold(listing_);
            signal_listener** place = &listeners_;
            while (*place != nullptr && *place != &listener) place = &(*place)->next_;
            if (*place == nullptr) return;
            *place = listener.next_;
            if (listener.purpose_ == signal_listener::purpose::wakes) wakers_.fetch_sub(1, relaxed);
            for (std::size_t signal = 1; signal < NSIG; ++signal) {
                if (listener.watched_[signal] && --slots_[signal].watchers == 0) restore(signal);
            }
            if (listeners_ != nullptr) return;
            set_signals_watched(false);
        }
        arrived_.signal();
        pthread_join(thread_, nullptr);
    }

    [[nodiscard]] bool may_wake() const noexcept { return wakers_.load(relaxed) != 0; }

    static void on_signal(int signal) noexcept;

private:
    struct slot {
        std::atomic<bool> pending{false}; // ordered by `arrived_`
        std::size_t watchers = 0;
        struct sigaction earlier{};
    };

    void start_relaying() {
        const auto body = [](void* self) -> void* {
            const service_thread mark;
            while (static_cast<signal_relay*>(self)->relay_once()) {
            }
            return nullptr;
        };
        process_.store(getpid(), relaxed);
        set_signals_watched(true);
        if (const int error = start_thread(thread_, "gort-signals", nullptr, body, this)) {
            set_signals_watched(false);
            throw_no_thread(error);
        }
    }

    bool relay_once() noexcept {
        arrived_.wait();
        const std::lock_guard hold(listing_);
        for (std::size_t signal = 1; signal < NSIG; ++signal) {
            if (!slots_[signal].pending.exchange(false, relaxed)) continue;
            for (signal_listener* one = listeners_; one != nullptr; one = one->next_) {
                if (one->watched_[signal]) one->deliver(static_cast<int>(signal));
            }
        }
        return signals_are_watched();
    }

    void install(std::size_t signal) noexcept {
        slots_[signal].pending.store(false, relaxed);
        struct sigaction ours{};
        ours.sa_handler = &on_signal;
        ours.sa_flags = SA_ONSTACK | SA_RESTART;
        sigaction(static_cast<int>(signal), &ours, &slots_[signal].earlier);
    }

    /// Unless the program has since installed a handler of its own.
    void restore(std::size_t signal) noexcept {
        struct sigaction present{};
        sigaction(static_cast<int>(signal), nullptr, &present);
        if (present.sa_handler != &on_signal) return;
        sigaction(static_cast<int>(signal), &slots_[signal].earlier, nullptr);
    }

    std::mutex changing_; // held across the start and the join of the thread
    std::mutex listing_;  // the listeners and the slots
    signal_listener* listeners_ = nullptr;
    std::array<slot, NSIG> slots_{};
    std::atomic<std::size_t> wakers_{0};
    std::atomic<pid_t> process_{0}; // that has the thread
    event arrived_;
    pthread_t thread_{};
};

namespace {

static_assert(std::is_trivially_destructible_v<signal_relay>, "it is used during exit");
constinit signal_relay the_relay;

} // namespace

void signal_relay::on_signal(int signal) noexcept {
    slot& own = the_relay.slots_[static_cast<std::size_t>(signal)];
    if (getpid() != the_relay.process_.load(relaxed)) {
        // The child of a fork has no watchers, and must not be deaf to SIGTERM for its parent's
        // sake.
        sigaction(signal, &own.earlier, nullptr);
        static_cast<void>(std::raise(signal));
        return;
    }
    own.pending.store(true, relaxed);
    the_relay.arrived_.signal();
}

void signal_listener::start(std::span<const int> signals) {
    for (const int signal : signals) {
        check_watchable(signal);
        watched_.set(static_cast<std::size_t>(signal));
    }
    // This also starts the runtime, which the relay must not do: it blocks all signals.
    const bool simulated = current_scheduler().driven_by() != nullptr;
    if (!simulated && watched_.any()) the_relay.add(*this);
}

void signal_listener::stop() noexcept {
    the_relay.remove(*this);
}

bool signals_may_wake() noexcept {
    return the_relay.may_wake();
}

bool is_relayed(const struct sigaction& disposition) noexcept {
    return disposition.sa_handler == &signal_relay::on_signal;
}

} // namespace gort::detail
