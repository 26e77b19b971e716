// Those who pass a biased lock and those who take it exclude each other, while the bias moves.
#include "sched/biased_lock.hpp"

#include "check.hpp"

namespace gort::test {
namespace {

constexpr int threads = 3; // the first has no processor
constexpr int rounds = 5;

class contention : public rl::test_suite<contention, threads> {
public:
    void before() { running = this; }

    void thread(unsigned user) {
        for (int round = 0; round < rounds; ++round) {
            if (const auto own = detail::bias<contention>::ticket_of(user); lock_.try_pass(own)) {
                guarded_($) += 1;
                own.end_passing();
                continue;
            }
            if (rl::rand(2) == 0 || !lock_.try_lock_as(user)) lock_.lock();
            guarded_($) += 1;
            lock_.court(user);
            lock_.unlock();
        }
    }

    void after() { RL_ASSERT(guarded_($) == threads * rounds); }

    static constexpr std::uint32_t courting_period = 1;
    static std::uint32_t caller() { return rl::thread_index(); }
    static detail::bias_seat& seat(std::uint32_t user) { return running->seats_.at(user); }
    static bool may_bias() { return true; }
    static void fence_all() { detail::heavy_fence(); }
    static void wait_until(const auto& holds) {
        while (!holds()) rl::yield(1, $);
    }

private:
    static inline contention* running = nullptr;

    detail::biased_lock<contention> lock_;
    std::array<detail::bias_seat, threads> seats_;
    rl::var<int> guarded_ = 0;
};

} // namespace
} // namespace gort::test

int main() {
    return gort::test::holds<gort::test::contention>(150'000) ? 0 : 1;
}
