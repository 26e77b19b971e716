// The public calls: choosing seeds, and finding a simulator and a thread to run them on.
#include <gort/simulate.hpp>

#include "base/environment.hpp"
#include "sched/worker_loop.hpp"
#include "sim/simulator.hpp"

#include <future>
#include <limits>
#include <mutex>

namespace gort {
namespace detail {
namespace {

/// Its low bits suit a run of a few hundred steps.
constexpr std::uint64_t default_seed = 6;

std::optional<std::uint64_t> seed_from_environment() {
    return number_from_environment("GORT_SEED", 0, std::numeric_limits<std::uint64_t>::max());
}

/// A simulator that no one else is using.
class borrowed_simulator {
public:
    borrowed_simulator() {
        sanitizers::begin_unchecked();
        {
            const std::lock_guard hold(lock);
            own_ = spares;
            if (own_ != nullptr) spares = own_->next;
        }
        sanitizers::end_unchecked();
        if (own_ == nullptr) own_ = new spare;
        sanitizers::acquire(own_);
    }
    borrowed_simulator(const borrowed_simulator&) = delete;
    borrowed_simulator& operator=(const borrowed_simulator&) = delete;
    ~borrowed_simulator() {
        own_->machine.trim();
        sanitizers::release(own_);
        const std::lock_guard hold(lock);
        own_->next = std::exchange(spares, own_);
    }

    simulator* operator->() const noexcept { return &own_->machine; }

private:
    struct spare {
        simulator machine;
        spare* next = nullptr;
    };

    static inline constinit short_lock lock; // only plain threads take it
    static inline constinit spare* spares = nullptr;

    spare* own_;
};

std::string way_to_replay(const failure& found, std::uint64_t max_steps) {
    const std::string seed = std::to_string(found.seed);
    const std::string run =
        found.runs > 1 ? "That was run " + std::to_string(found.runs) + ". " : "";
    const std::string limit =
        found.kind == failure_kind::step_limit ? ", .max_steps = " + std::to_string(max_steps) : "";
    return run + "To replay it, set GORT_SEED=" + seed +
           ", or call gort::simulate({.seed = " + seed + limit + "}, ...)\n";
}

std::optional<failure> run_on_this_thread(simulator::plan plan, std::size_t runs) {
    const borrowed_simulator machine;
    driven_thread thread(machine->world());
    for (std::size_t run = 1; run <= runs; ++run) {
        if (std::optional<failure> found = machine->run_once(thread.call(), plan)) {
            found->runs = run;
            found->report += way_to_replay(*found, plan.max_steps);
            return found;
        }
        plan.seed = schedule::next_seed(plan.seed, machine->choices());
    }
    return std::nullopt;
}

std::optional<failure> run_all(const simulator::plan& plan, std::size_t runs) {
    if (in_simulation()) throw std::logic_error("gort: simulations cannot be nested");
    if (this_worker() == nullptr) return run_on_this_thread(plan, runs);
    return std::async(std::launch::async, run_on_this_thread, plan, runs).get();
}

} // namespace

void simulate(const simulate_options& options, const std::function<void()>& body,
              std::source_location site) {
    const std::uint64_t seed =
        options.seed ? *options.seed : seed_from_environment().value_or(default_seed);
    const std::function<bool()> no_check;
    if (auto found = run_all({seed, options.max_steps, &body, &no_check, site}, 1)) {
        throw simulation_error(*std::move(found));
    }
}

} // namespace detail

using namespace detail;

std::optional<failure> explore(const explore_options& options,
                               const std::function<void()>& function, std::source_location site) {
    if (options.runs == 0) throw std::invalid_argument("gort: explore needs at least one run");
    const std::uint64_t seed =
        seed_from_environment().value_or(options.seed.value_or(default_seed));
    return run_all({seed, options.max_steps, &function, &options.has_failed, site}, options.runs);
}

bool in_simulation() noexcept {
    const worker* self = this_worker();
    return self != nullptr && self->owner.driven_by() != nullptr;
}

void wait_until_blocked(std::source_location site) {
    if (!in_simulation()) {
        throw std::logic_error("gort: wait_until_blocked works only inside a simulation");
    }
    {
        runtime_call call(mobility::may_move);
        if (static_cast<simulator*>(call.driven_by())->wait_until_blocked(call, site)) return;
    }
    throw std::logic_error("gort: two goroutines are in wait_until_blocked at once");
}

} // namespace gort
