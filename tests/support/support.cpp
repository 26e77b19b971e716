#include "support/support.hpp"

#include "sched/census.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace gort::test {
namespace {

struct variant {
    const char* name;
    bool body_on_goroutine;
    std::array<bool, 2> member_on_goroutine; // in turn
};

constexpr variant plain_test{"", false, {true, true}};
constexpr std::array<variant, variant_count> variants{
    {{"goroutines", true, {true, true}},
     {"threads", false, {false, false}},
     {"mixed_from_goroutine", true, {false, true}},
     {"mixed_from_thread", false, {true, false}}}};
const variant* running = &plain_test;

class variant_test : public testing::Test {
public:
    variant_test(std::size_t index, void (*body)()) : index_(index), body_(body) {}

private:
    void TestBody() override { run_variant(index_, body_); }

    std::size_t index_;
    void (*body_)();
};

/// Allocates nothing, so that it cannot put the thread to sleep on the allocator's lock.
bool is_asleep(int thread_id) {
    std::array<char, 128> text{};
    static_cast<void>(
        std::snprintf(text.data(), text.size(), "/proc/self/task/%d/stat", thread_id));
    const int file = ::open(text.data(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const ssize_t length = ::read(file, text.data(), text.size());
    ::close(file);
    return length > 0 &&
           std::string_view(text.data(), static_cast<std::size_t>(length)).contains(") S ");
}

} // namespace

bool eventually(const std::function<bool()>& condition, clock::duration limit) {
    const clock::time_point deadline = clock::now() + limit;
    for (clock::duration pause = 20us; !condition(); pause += pause < 20ms ? pause / 4 : 0us) {
        if (clock::now() > deadline) return condition();
        sleep_for(pause);
    }
    return true;
}

std::size_t live_goroutines() {
    return detail::take_census().live;
}

std::size_t parked_goroutines() {
    return detail::take_census().waiting;
}

testing::AssertionResult mentions(std::string_view text, const std::vector<std::string>& parts) {
    for (const std::string& part : parts) {
        if (!text.contains(part)) {
            return testing::AssertionFailure() << '"' << part << "\" is missing from: " << text;
        }
    }
    return testing::AssertionSuccess();
}

void crew::start(job work) {
    member& added = members_.emplace_back();
    auto body = [&added, work = std::move(work)]() mutable {
        added.thread_id = ::gettid();
        work();
        added.ended = true;
    };
    if (running->member_on_goroutine.at(started_++ % 2)) {
        goroutines_.go(std::move(body));
    } else {
        added.thread = std::thread(std::move(body));
    }
}

void crew::park(job work) {
    start(std::move(work));
    settle();
    EXPECT_FALSE(members_.back().ended) << "it should have had to wait";
}

void crew::settle() {
    if (in_simulation()) return wait_until_blocked();
    const auto is_still = [](const member& one) {
        if (one.ended) return true;
        return one.thread_id != 0 && (!one.thread.joinable() || is_asleep(one.thread_id));
    };
    EXPECT_TRUE(eventually([&] {
        if (!std::ranges::all_of(members_, is_still)) return false;
        const detail::goroutine_census census = detail::take_census();
        return census.live == census.waiting + (running->body_on_goroutine ? 1 : 0);
    })) << "something keeps running";
}

void crew::join() {
    goroutines_.wait();
    for (member& one : members_) {
        if (!one.thread.joinable()) continue;
        // Joining at once would keep this processor from goroutines that the thread waits for.
        EXPECT_TRUE(eventually([&] { return one.ended.load(); }));
        one.thread.join();
    }
    members_.clear();
}

void run_variant(std::size_t index, const std::function<void()>& body) {
    struct restore {
        ~restore() { running = &plain_test; }
    } const afterwards;
    running = &variants.at(index);
    if (running->body_on_goroutine) {
        run(body);
    } else {
        body();
    }
}

void explore_or_fail(void (*body)()) {
    if (const auto found = explore({.runs = 200, .has_failed = testing::Test::HasFailure}, body)) {
        ADD_FAILURE() << *found;
    }
}

bool register_variants(const char* suite, const char* name, const char* file, int line,
                       void (*body)()) noexcept {
    for (std::size_t index = 0; index < variant_count; ++index) {
        const std::string full_name = std::string(name) + '/' + variants.at(index).name;
        // As a plain Test, so that a suite can hold both TEST and TEST_FROM_ALL.
        testing::RegisterTest(
            suite, full_name.c_str(), nullptr, nullptr, file, line,
            [index, body]() -> testing::Test* { return new variant_test(index, body); });
    }
    return true;
}

} // namespace gort::test
