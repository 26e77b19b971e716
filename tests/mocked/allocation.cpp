// What allocates, seen by standing in for malloc, which operator new also calls.
#include "support/elements.hpp"
#include "support/support.hpp"

#include <cstdlib>

namespace {

std::atomic<long> allocations = 0;
std::atomic<long> blocks_in_use = 0;

void* counted(void* block) noexcept {
    ++allocations;
    ++blocks_in_use;
    return block;
}

} // namespace

// calloc is left out: the C library calls it for each thread, which gort may start at any time.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* block);

void* malloc(std::size_t size) noexcept {
    return counted(__libc_malloc(size));
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
    return counted(__libc_memalign(alignment, size));
}
void free(void* block) noexcept {
    if (block != nullptr) --blocks_in_use;
    __libc_free(block);
}
}

namespace gort::test {
namespace {

TEST(Allocation, IsSeenByThisFile) {
    const long before = allocations;
    const chan<int> values(1);
    EXPECT_GT(allocations - before, 0);
}

TEST_FROM_ALL(Allocation, NoneInStaticSelectsOrChannelOperations) {
    run([] {}); // starts the runtime
    const chan<int> words;
    const chan<bulky> blocks(1);
    const chan<std::string> texts; // short ones
    const chan<unit> quit;
    crew partner;
    partner.park([&] {
        while (select(on_recv(words), on_recv(blocks), on_recv(texts), on_recv(quit)) != 3) {
        }
    });
    const close_guard closing(quit);

    const long before = allocations;
    for (int i = 0; i < 100; ++i) {
        std::optional<unit> slot;
        select(on_send(words, i), on_send(texts, "short"), on_recv(quit, slot), on_timeout(1h));
        select(on_send(blocks, bulky(i), [&] { slot.reset(); }), on_recv(quit, [] {}));
        select_ordered(on_recv(quit), on_timeout(10us));
        select(on_recv(quit), otherwise());
        words.send(i);
        texts.send("short");
        static_cast<void>(quit.try_recv());
    }
    EXPECT_EQ(allocations - before, 0);
}

TEST_FROM_ALL(Allocation, AbandonedAndBeatenTimersLeaveNothingBehind) {
    run([] {}); // starts the runtime
    const chan<unit> requests;
    crew partner;
    partner.park([&] {
        while (select(on_recv(requests), on_timeout(1h)) == 0 && requests.recv()) {
        }
    });
    const close_guard closing(requests);

    const long before = blocks_in_use;
    for (int i = 0; i < 200; ++i) {
        select(on_send(requests, unit{}), on_recv(after(1h)));
        select(on_send(requests, unit{}), on_recv(ticker(1h).channel()));
        select(on_recv(timer(1h).channel()), on_timeout(1us));
        after_func(1h, [] {}).stop();
        ticker(1us).channel().recv();
    }
    EXPECT_TRUE(eventually([&] { return blocks_in_use <= before; })) << blocks_in_use - before;
}

} // namespace
} // namespace gort::test
