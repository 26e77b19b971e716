#include "base/signal_chain.hpp"

#include <utility>

namespace gort::detail {

void signal_chain::install(int signal, handler ours) noexcept {
    if (std::exchange(installed_, true)) return;
    struct sigaction action{};
    action.sa_sigaction = ours;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigaction(signal, &action, &previous_);
}

void signal_chain::remove(int signal, handler ours) noexcept {
    struct sigaction present{};
    sigaction(signal, nullptr, &present);
    if (present.sa_sigaction != ours) return;
    sigaction(signal, &previous_, nullptr);
    installed_ = false;
}

bool signal_chain::pass_on(int signal, siginfo_t* info, void* context) noexcept {
    const struct sigaction earlier = previous_;
    if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) return false;
    const auto flags = static_cast<unsigned>(earlier.sa_flags);
    if ((flags & SA_RESETHAND) != 0) previous_.sa_handler = SIG_DFL;
    pthread_sigmask(SIG_BLOCK, &earlier.sa_mask, nullptr); // undone when our handler returns
    if ((flags & SA_SIGINFO) != 0) {
        earlier.sa_sigaction(signal, info, context);
    } else {
        earlier.sa_handler(signal);
    }
    return true;
}

} // namespace gort::detail
