// A seeded mix of every feature of the core. Fails if a total is wrong, an episode hangs, or
// threads, descriptors or memory do not return to where they were.
// Usage: gort-soak SECONDS [SEED]
#include "episodes.hpp"

#include <gort/gort.hpp>

#include <malloc.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

namespace soak {
namespace {

using namespace std::chrono_literals;

std::ptrdiff_t entries_of(const char* directory) {
    return std::distance(std::filesystem::directory_iterator(directory), {});
}

struct holdings {
    std::ptrdiff_t threads = entries_of("/proc/self/task");
    std::ptrdiff_t descriptors = entries_of("/proc/self/fd");
    std::size_t heap = mallinfo2().uordblks;
};

struct tally {
    std::atomic<std::int64_t> runs{0};
    std::atomic<std::int64_t> counted{0};
};

/// From one to a dozen episodes at a time, since a lone one takes other paths than a crowd.
void run_mix(std::chrono::milliseconds length, dice& seeds, std::vector<tally>& tallies) {
    for (const auto end = gort::clock::now() + length; gort::clock::now() < end;) {
        gort::wait_group group;
        for (auto players = 1 + (seeds() % 12 * (seeds() % 2)); players != 0; --players) {
            group.go([&tallies, random = dice(seeds())]() mutable {
                for (int round = 0; round < 8; ++round) {
                    const std::size_t index = random() % episodes().size();
                    tallies[index].counted += episodes()[index].run(random);
                    ++tallies[index].runs;
                }
            });
        }
        require(group.wait(gort::with_timeout(gort::context(), 100s)).has_value());
    }
    gort::shutdown();
}

} // namespace

void require(bool condition, std::source_location site) {
    if (condition) return;
    std::cerr << site.file_name() << ':' << site.line() << ": this does not hold\n";
    gort::dump_goroutines(std::cerr);
    std::abort();
}

} // namespace soak

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): that fails the test too
    using namespace soak;
    require(argc == 2 || argc == 3);
    const std::chrono::milliseconds length = std::chrono::seconds(std::stoi(argv[1]));
    dice seeds(argc == 3 ? std::stoul(argv[2]) : 1);
    std::vector<tally> tallies(episodes().size());

    gort::run([&] {
        for (const episode& one : episodes()) one.run(seeds);
        std::ostream nowhere(nullptr);
        gort::dump_goroutines(nowhere); // the symbol tables are read once, and kept
    });
    run_mix(length / 10, seeds, tallies);
    const holdings before;
    run_mix(length - (length / 10), seeds, tallies);
    const holdings after;

    for (std::size_t index = 0; index < tallies.size(); ++index) {
        std::cout << episodes()[index].name << ": " << tallies[index].runs << " runs counted "
                  << tallies[index].counted << '\n';
    }
    std::cout << "threads " << before.threads << " -> " << after.threads << ", descriptors "
              << before.descriptors << " -> " << after.descriptors << ", heap " << before.heap
              << " -> " << after.heap << '\n'
              << std::flush;
    constexpr std::size_t allocator_slack = std::size_t{256} << 10;
    require(after.threads == before.threads && after.descriptors == before.descriptors);
    require(after.heap <= before.heap + allocator_slack);
}
