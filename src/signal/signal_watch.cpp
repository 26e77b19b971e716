// Signals as a channel.
#include <gort/signal.hpp>

#include "chan/channel.hpp"
#include "sched/wait.hpp"
#include "signal/relay.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

namespace gort {
namespace detail {
namespace {

/// Holds each signal at most once, in the order of arrival.
class signal_feed final : public channel_feed {
public:
    static recv_chan<int> make_channel() {
        channel& made = make_fed_channel(element_type_of<int>, sizeof(signal_feed));
        made.is_fed = true;
        made.feed = new (made.ring()) signal_feed;
        return channel_access::wrap<recv_chan<int>>(channel_ref(&made));
    }

    static void post(channel& fed, int signal) noexcept {
        runtime_call call(mobility::stays);
        std::unique_lock hold(fed.lock);
        if (wait_link* receiver = claim_oldest(fed.receivers)) {
            write(receiver->value, signal);
            hold.unlock();
            receiver->owner->wake(call, {wake_reason::other});
        } else {
            static_cast<signal_feed*>(fed.feed)->keep(signal);
        }
    }

private:
    static void write(void* sink, int signal) noexcept {
        const std::uint64_t word = to_word(signal);
        std::memcpy(sink, &word, sizeof word);
    }

    void keep(int signal) noexcept {
        if (std::ranges::count(std::span(kept_).first(count_), signal) != 0) return;
        kept_[count_] = signal;
        count_ = count_ + 1;
    }

    bool ready(const runtime_call& /*call*/) noexcept override { return count_ != 0; }

    bool take(runtime_call& /*call*/, wake_list& /*woken*/, void* sink) noexcept override {
        if (count_ == 0) return false;
        write(sink, kept_.front());
        std::shift_left(kept_.begin(), kept_.end(), 1);
        count_ = count_ - 1;
        return true;
    }

    void receivers_changed(runtime_call& /*call*/) noexcept override {}

    std::array<int, NSIG> kept_{};
    published<std::size_t> count_;
};

class channel_listener final : public signal_listener {
public:
    explicit channel_listener(channel* fed) noexcept : fed_(channel_ref::share(fed)) {}
    ~channel_listener() override {
        stop();
        close_channel(fed_.get(), std::source_location::current());
    }

private:
    void deliver(int signal) noexcept override { signal_feed::post(*fed_.get(), signal); }

    channel_ref fed_;
};

} // namespace
} // namespace detail

using namespace detail;

signal_watch::signal_watch(const std::vector<int>& signals)
    : channel_(signal_feed::make_channel()),
      listener_(std::make_unique<channel_listener>(channel_access::of(channel_))) {
    listener_->start(signals);
}

signal_watch::signal_watch(signal_watch&& other) noexcept = default;
signal_watch& signal_watch::operator=(signal_watch&& other) noexcept = default;
signal_watch::~signal_watch() = default;

} // namespace gort
