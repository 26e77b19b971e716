// Random scripts of channel operations and selects, checked step by step against a simple model.
// RC_PARAMS sets the seed and the number of scripts, as in RC_PARAMS="seed=7 max_success=10000".
#include "support/elements.hpp"
#include "support/support.hpp"

#include <rapidcheck.h>

#include <deque>
#include <map>
#include <sstream>

namespace gort::test {
namespace {

constexpr std::size_t channel_count = 3;
constexpr std::size_t nil = channel_count;
using capacities = std::array<std::size_t, channel_count>;

enum class form : std::uint8_t { close, plain, select, select_ordered, selector };

/// Even cases send `number`, and odd ones receive. A close or a plain operation has one live case.
struct step {
    form how = form::plain;
    bool waits = false;
    int number = 0;
    std::array<std::size_t, 4> cases{nil, nil, nil, nil};

    [[nodiscard]] std::size_t first_live() const {
        return static_cast<std::size_t>(
            std::ranges::find_if(cases, [](std::size_t one) { return one != nil; }) -
            cases.begin());
    }
};

bool sends(std::size_t position) {
    return position % 2 == 0;
}

/// Takes a choice among `count` out of `digits`.
std::size_t choose(std::uint32_t& digits, std::uint32_t count) {
    return std::exchange(digits, digits / count) % count;
}

step decode(std::uint32_t digits, int number) {
    constexpr std::array forms{form::plain, form::plain, form::select, form::select_ordered,
                               form::selector};
    step decoded{.how = forms.at(choose(digits, forms.size())),
                 .waits = choose(digits, 3) != 0,
                 .number = number};
    if (choose(digits, 32) == 31) decoded.how = form::close;
    const std::size_t surely_live = choose(digits, 2);
    decoded.cases.at(surely_live) = choose(digits, channel_count);
    if (decoded.how == form::close || decoded.how == form::plain) return decoded;
    for (std::size_t& one : decoded.cases) {
        if (one == nil) one = std::min(choose(digits, 3 * channel_count), nil);
    }
    return decoded;
}

std::ostream& operator<<(std::ostream& out, const step& one) {
    constexpr std::array names{"close", "plain", "select", "select_ordered", "selector"};
    out << one.number << ": " << names.at(std::to_underlying(one.how));
    for (std::size_t i = 0; i < one.cases.size(); ++i) {
        if (one.cases.at(i) != nil) out << (sends(i) ? " send:" : " recv:") << one.cases.at(i);
    }
    return out << (one.waits ? "" : " or not at all");
}

struct outcome {
    enum class event : std::uint8_t { nothing, closed, sent, received } what = event::nothing;
    std::size_t channel = nil;
    int number = 0;

    bool operator==(const outcome&) const = default;
};
using enum outcome::event;

class model {
public:
    explicit model(const capacities& limits) : limits_(limits) {}

    /// What each case that is ready would do, in written order.
    [[nodiscard]] std::vector<outcome> choices(const step& next) const {
        std::vector<outcome> ready;
        for (std::size_t i = 0; i < next.cases.size(); ++i) {
            const std::size_t channel = next.cases.at(i);
            if (channel == nil) continue;
            const outcome one = sends(i) ? if_sent(channel, next.number) : if_received(channel);
            if (one.what != nothing) ready.push_back(one);
        }
        return ready;
    }

    void apply(const outcome& done) {
        if (done.what != sent && done.what != received) return;
        std::deque<int>& buffer = buffers_.at(done.channel);
        const auto partner = oldest_waiter(done.channel, done.what == received);
        if (partner == waiters_.end()) {
            done.what == sent ? buffer.push_back(done.number) : buffer.pop_front();
        } else if (done.what == sent) {
            release(partner, {received, done.channel, done.number});
        } else {
            buffer.push_back(partner->number);
            buffer.pop_front();
            release(partner, {sent, done.channel, partner->number});
        }
    }

    void park(const step& next) { waiters_.push_back(next); }

    bool close(std::size_t channel) {
        for (const bool sender : {false, true}) {
            while (oldest_waiter(channel, sender) != waiters_.end()) {
                release(oldest_waiter(channel, sender), {closed});
            }
        }
        return !std::exchange(closed_.at(channel), true);
    }

    [[nodiscard]] std::size_t size(std::size_t channel) const {
        return buffers_.at(channel).size();
    }
    /// By the number of the step that parked.
    [[nodiscard]] const std::map<int, outcome>& released() const { return released_; }

private:
    using position = std::vector<step>::const_iterator;

    [[nodiscard]] position oldest_waiter(std::size_t channel, bool sender) const {
        const std::size_t first = sender ? 0 : 1;
        return std::ranges::find_if(waiters_, [&](const step& one) {
            return one.cases.at(first) == channel || one.cases.at(first + 2) == channel;
        });
    }

    [[nodiscard]] outcome if_sent(std::size_t channel, int number) const {
        if (closed_.at(channel)) return {closed};
        const bool taken =
            size(channel) < limits_.at(channel) || oldest_waiter(channel, false) != waiters_.end();
        return taken ? outcome{sent, channel, number} : outcome{};
    }

    [[nodiscard]] outcome if_received(std::size_t channel) const {
        if (size(channel) > 0) return {received, channel, buffers_.at(channel).front()};
        const auto sender = oldest_waiter(channel, true);
        if (sender != waiters_.end()) return {received, channel, sender->number};
        return {closed_.at(channel) ? closed : nothing};
    }

    void release(position waiter, const outcome& with) {
        released_[waiter->number] = with;
        waiters_.erase(waiter);
    }

    capacities limits_;
    std::array<std::deque<int>, channel_count> buffers_;
    std::array<bool, channel_count> closed_{};
    std::vector<step> waiters_;
    std::map<int, outcome> released_;
};

/// The real channels, whatever their element.
class subject {
public:
    virtual ~subject() = default;
    [[nodiscard]] virtual bool close(std::size_t channel) const = 0;
    [[nodiscard]] virtual std::size_t size(std::size_t channel) const = 0;

    [[nodiscard]] outcome perform(const step& next) const {
        try {
            const auto [winner, number] = attempt(next);
            if (winner == next.cases.size()) return {};
            if (sends(winner)) return {sent, next.cases.at(winner), next.number};
            return number == no_value ? outcome{closed}
                                      : outcome{received, next.cases.at(winner), number};
        } catch (const closed_error&) {
            return {closed};
        }
    }

private:
    /// The winning case, or the number of cases for none, and what it received.
    [[nodiscard]] virtual std::pair<std::size_t, int> attempt(const step& next) const = 0;
};

template <class T>
class subject_of final : public subject {
public:
    explicit subject_of(const capacities& limits) {
        for (const std::size_t limit : limits) channels_.emplace_back(limit);
        channels_.emplace_back(nullptr);
    }
    [[nodiscard]] bool close(std::size_t channel) const override {
        return channels_[channel].try_close();
    }
    [[nodiscard]] std::size_t size(std::size_t channel) const override {
        return channels_[channel].size();
    }

private:
    [[nodiscard]] std::pair<std::size_t, int> attempt(const step& next) const override {
        if (next.how == form::plain) return attempt_plain(next);
        std::optional<T> slot;
        const auto with_cases = [&](auto choose_among) {
            const auto nth = [&](std::size_t n) -> auto& { return channels_[next.cases.at(n)]; };
            const auto finish = [&](auto last) {
                return choose_among(on_send(nth(0), T(next.number)), on_recv(nth(1), slot),
                                    on_send(nth(2), T(next.number)), on_recv(nth(3), slot),
                                    std::move(last));
            };
            return next.waits ? finish(on_deadline(clock::time_point::max())) : finish(otherwise());
        };
        const std::size_t winner = with_cases([&](auto&&... cases) {
            if (next.how == form::select) return select(std::move(cases)...);
            if (next.how == form::select_ordered) return select_ordered(std::move(cases)...);
            selector dynamic;
            (dynamic.add(std::move(cases)), ...);
            return dynamic.wait();
        });
        return {winner, number_in(slot)};
    }

    [[nodiscard]] std::pair<std::size_t, int> attempt_plain(const step& next) const {
        const std::size_t live = next.first_live();
        const chan<T>& channel = channels_[next.cases.at(live)];
        const auto winner = [&](std::error_code error) {
            return error == errc::would_block ? next.cases.size() : live;
        };
        if (!sends(live)) {
            if (next.waits) return {live, number_in(channel.recv())};
            const result<T> got = channel.try_recv();
            return {winner(error_of(got)), number_in(got)};
        }
        if (next.waits) {
            channel.send(T(next.number));
            return {live, no_value};
        }
        const std::error_code error = error_of(channel.try_send(T(next.number)));
        if (error == errc::closed) throw closed_error("reported as a value");
        return {winner(error), no_value};
    }

    std::vector<chan<T>> channels_;
};

class comparison {
public:
    comparison(const subject& real, const capacities& limits) : real_(real), expected_(limits) {}

    /// False at the first difference.
    bool follow(const step& next) {
        if (!take(next)) return false;
        for (std::size_t channel = 0; channel < channel_count; ++channel) {
            if (real_.size(channel) != expected_.size(channel)) return false;
        }
        return true;
    }

    /// Whether all who parked got what the model gave them.
    bool finish() {
        for (std::size_t channel = 0; channel < channel_count; ++channel) {
            expected_.close(channel);
            static_cast<void>(real_.close(channel));
        }
        waiters_.join();
        return released_ == expected_.released();
    }

private:
    bool take(const step& next) {
        if (next.how == form::close) {
            const std::size_t channel = next.cases.at(next.first_live());
            return real_.close(channel) == expected_.close(channel);
        }
        std::vector<outcome> allowed = expected_.choices(next);
        if (allowed.empty() && next.waits) {
            expected_.park(next);
            waiters_.park(
                [this, next, &got = released_[next.number]] { got = real_.perform(next); });
            return true;
        }
        if (allowed.empty() || next.how == form::select_ordered) allowed.resize(1);
        const outcome got = real_.perform(next);
        if (std::ranges::find(allowed, got) == allowed.end()) return false;
        expected_.apply(got);
        return true;
    }

    const subject& real_;
    model expected_;
    std::map<int, outcome> released_;
    crew waiters_;
};

using subject_maker = std::unique_ptr<subject> (*)(const capacities&);

void check_a_script(subject_maker make) {
    const auto any_digits = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>());
    std::uint32_t setting = *any_digits;
    const auto script = *rc::gen::container<std::vector<std::uint32_t>>(any_digits);

    const capacities limits{0, choose(setting, 3), choose(setting, 5)};
    const std::size_t variant = choose(setting, variant_count);
    std::ostringstream story;
    story << "variant " << variant << ", capacities " << testing::PrintToString(limits) << '\n';
    bool agrees = true;
    run_variant(variant, [&] {
        const std::unique_ptr<subject> real = make(limits);
        comparison both(*real, limits);
        for (std::size_t i = 0; agrees && i < script.size(); ++i) {
            const step next = decode(script[i], static_cast<int>(i));
            story << next << '\n';
            agrees = both.follow(next);
        }
        agrees = both.finish() && agrees;
    });
    if (!agrees) RC_FAIL(story.str());
}

bool matches_the_model(subject_maker make) {
    return rc::check([make] { check_a_script(make); });
}

template <class T>
std::unique_ptr<subject> make_subject(const capacities& limits) {
    return std::make_unique<subject_of<T>>(limits);
}

TEST(Properties, ChannelsOfWordsMatchTheModel) {
    EXPECT_TRUE(matches_the_model(make_subject<word>));
}

TEST(Properties, ChannelsOfLargeTrivialValuesMatchTheModel) {
    EXPECT_TRUE(matches_the_model(make_subject<bulky>));
}

TEST(Properties, ChannelsOfObjectsMatchTheModel) {
    EXPECT_TRUE(matches_the_model(make_subject<boxed>));
}

} // namespace
} // namespace gort::test
