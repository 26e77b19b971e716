#include "episodes.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

namespace soak {
namespace {

std::vector<episode>& enrolled() {
    static std::vector<episode> all;
    return all;
}

} // namespace

enrolment::enrolment(std::initializer_list<episode> added) {
    enrolled().insert(enrolled().end(), added);
}

const std::vector<episode>& episodes() {
    return enrolled();
}

void fail(std::string_view cause, std::source_location site) {
    std::cerr << site.file_name() << ':' << site.line() << ": " << cause << '\n';
    dump_goroutines(std::cerr);
    std::abort();
}

void require(bool condition, std::source_location site) {
    if (!condition) fail("this does not hold", site);
}

void in_parallel(dice& random, int goroutines, const std::function<void(int, dice&)>& work) {
    wait_group group;
    for (int index = 0; index < goroutines; ++index) {
        // Seeded with the bare roll, it would repeat the rolls of `random`.
        group.go([&work, index, own = dice(random() ^ 0x5bd1e995)]() mutable { work(index, own); });
    }
}

int roll(dice& random, int sides) {
    return static_cast<int>(random() % static_cast<unsigned>(sides));
}

int any_size(dice& random, int largest_log2) {
    return 1 + roll(random, 1 << roll(random, largest_log2 + 1));
}

std::chrono::microseconds a_moment(dice& random) {
    return std::chrono::microseconds(any_size(random, 11));
}

cancel_scope briefly(dice& random) {
    static const cancel_scope lasting = with_cancel({});
    return with_timeout(lasting, a_moment(random));
}

std::string_view letters(int size) {
    static const std::string all = [] {
        std::string made(std::size_t{1} << 20, '\0');
        dice random;
        for (char& letter : made) letter = static_cast<char>('a' + roll(random, 26));
        return made;
    }();
    require(size <= std::ssize(all));
    return {all.data(), static_cast<std::size_t>(size)};
}

std::string unique_name() {
    static std::atomic<count> made{0};
    return "gort-soak-" + std::to_string(getpid()) + '-' +
           std::to_string(made.fetch_add(1, std::memory_order_relaxed));
}

scratch_file::scratch_file() : descriptor_(memfd_create("soak", MFD_CLOEXEC)) {
    require(descriptor_ >= 0);
}

scratch_file::~scratch_file() {
    close(descriptor_);
}

std::string scratch_file::path() const {
    return "/proc/self/fd/" + std::to_string(descriptor_);
}

std::string scratch_file::contents() const {
    return contents_of(path());
}

std::string contents_of(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return std::move(text).str();
}

} // namespace soak
