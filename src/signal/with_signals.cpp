// Signals as a context. The watch is the hook of a child context, and so has ended by the time
// that the context's waiters are released.
#include <gort/signal.hpp>

#include "context/cancellation.hpp"
#include "signal/relay.hpp"

#include <gort/go.hpp>

#include <cstring>
#include <string>

namespace gort {
namespace detail {
namespace {

std::string message_for(int signal) {
    const char* name = sigabbrev_np(signal);
    return name != nullptr ? std::string("received SIG") + name
                           : "received signal " + std::to_string(signal);
}

class context_listener final : public cancel_hook, public signal_listener {
public:
    /// `child` owns this hook; the cycle lasts until the context is done.
    context_listener(const cancel_scope& target, cancel_scope child, std::source_location site)
        : target_(target), child_(std::move(child)), site_(site) {}

    void cancelled() noexcept override {
        stop();
        // Orders nothing: the winner alone touches the scope.
        if (!ended_.exchange(true, relaxed)) child_.reset();
    }

private:
    // A cancellation calls stop(), so it cannot happen on the relay's thread.
    void deliver(int signal) noexcept override {
        if (std::exchange(delivered_, true)) return;
        const auto end = [target = target_, signal] {
            governor_of(target)->cancel(errc::cancelled,
                                        std::make_exception_ptr(signal_error(signal)));
        };
        go({end, site_});
    }

    context target_;
    std::optional<cancel_scope> child_;
    std::source_location site_;
    bool delivered_ = false;
    std::atomic<bool> ended_{false};
};

} // namespace
} // namespace detail

using namespace detail;

signal_error::signal_error(int number) : std::runtime_error(message_for(number)), number_(number) {}

cancel_scope with_signals(const context& parent, const std::vector<int>& signals,
                          std::source_location site) {
    cancel_scope scope = with_cancel(parent);
    cancel_scope child = with_cancel(scope);
    const context hooked = child;
    auto listener = std::make_unique<context_listener>(scope, std::move(child), site);
    listener->start(signals);
    governor_of(hooked)->install_hook(std::move(listener));
    return scope;
}

} // namespace gort
