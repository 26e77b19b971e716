#include "stack/sanitizers.hpp"

#include <link.h>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_STACK_REGISTER(start, end) (static_cast<void>(start), static_cast<void>(end), 0U)
#define VALGRIND_STACK_DEREGISTER(id) static_cast<void>(id)
#define VALGRIND_MAKE_MEM_UNDEFINED(start, size) (static_cast<void>(start), (size))
#define VALGRIND_MAKE_MEM_NOACCESS(start, size) (static_cast<void>(start), (size))
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <span>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' names
extern "C" {
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void __tsan_set_fiber_name(void* fiber, const char* name);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void __tsan_atomic64_store(volatile long* cell, long value, int order);
[[gnu::weak]] void __tsan_read_range(void* bytes, long size);
[[gnu::weak]] void __tsan_write_range(void* bytes, long size);
[[gnu::weak]] void __asan_loadN(void* bytes, long size);
[[gnu::weak]] void __asan_storeN(void* bytes, long size);
[[gnu::weak]] void __tsan_func_entry(void* caller);
[[gnu::weak]] void __tsan_func_exit();
[[gnu::weak]] void AnnotateIgnoreReadsBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreReadsEnd(const char* file, int line);
[[gnu::weak]] void AnnotateBenignRaceSized(const char* file, int line, const volatile void* address,
                                           std::size_t size, const char* description);
[[gnu::weak]] void __lsan_register_root_region(const void* start, std::size_t size);
[[gnu::weak]] void __lsan_unregister_root_region(const void* start, std::size_t size);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom,
                                                   std::size_t* old_size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gort::detail::sanitizers {
namespace {

constexpr unsigned switch_without_sync = 1;

bool checks_addresses() noexcept {
    return &__sanitizer_start_switch_fiber != nullptr;
}

bool checks_leaks() noexcept {
    return &__lsan_register_root_region != nullptr;
}

/// AddressSanitizer may move a stack's frames to a "fake stack", to catch their use after return.
/// Its leak checker looks only at those of running fibers, and it has no call that tells their
/// size.
std::size_t fake_stack_size(std::size_t stack_size) noexcept {
    constexpr std::size_t frame_classes = 11;
    constexpr std::size_t header = 4096;
    const std::size_t per_class =
        std::clamp(std::bit_ceil(stack_size), std::size_t{1} << 16, std::size_t{1} << 20);
    return header + (per_class / 32) + (frame_classes * per_class);
}

// clang's detector misses races with a fiber whose identity has been reused, so destruction lags.
constinit std::array<std::atomic<void*>, 256> ended_fibers{};
constinit std::atomic<std::size_t> ended_count{0};

} // namespace

bool under_valgrind() noexcept {
    constinit static std::atomic<int> known{-1};
    if (known.load(std::memory_order_relaxed) < 0) {
        known.store(RUNNING_ON_VALGRIND != 0 ? 1 : 0, std::memory_order_relaxed);
    }
    return known.load(std::memory_order_relaxed) != 0;
}

bool any() noexcept {
    return detects_races() || checks_addresses() || checks_leaks() || under_valgrind();
}

void add_roots(const void* start, std::size_t bytes) noexcept {
    if (checks_leaks()) __lsan_register_root_region(start, bytes);
}

void remove_roots(const void* start, std::size_t bytes) noexcept {
    if (checks_leaks()) __lsan_unregister_root_region(start, bytes);
}

void release(const void* address) noexcept {
    if (detects_races()) __tsan_release(const_cast<void*>(address));
}

void acquire(const void* address) noexcept {
    if (detects_races()) __tsan_acquire(const_cast<void*>(address));
}

void release_alone(std::uint64_t& cell) noexcept {
    if (detects_races()) __tsan_atomic64_store(reinterpret_cast<long*>(&cell), 0, __ATOMIC_RELEASE);
}

[[gnu::noinline]] void pretend(access kind, const void* byte, const void* caller) noexcept {
    if (!detects_races()) return;
    __tsan_func_entry(const_cast<void*>(caller));
    __tsan_func_entry(__builtin_return_address(0)); // so that the report names the operation
    (kind == access::read ? __tsan_read_range : __tsan_write_range)(const_cast<void*>(byte), 1);
    __tsan_func_exit();
    __tsan_func_exit();
}

void note_read(const void* bytes, std::size_t size) noexcept {
    if (size == 0) return;
    if (detects_races()) __tsan_read_range(const_cast<void*>(bytes), static_cast<long>(size));
    if (checks_addresses()) __asan_loadN(const_cast<void*>(bytes), static_cast<long>(size));
}

void note_write(void* bytes, std::size_t size) noexcept {
    if (size == 0) return;
    if (detects_races()) __tsan_write_range(bytes, static_cast<long>(size));
    if (checks_addresses()) __asan_storeN(bytes, static_cast<long>(size));
}

void begin_unchecked() noexcept {
    if (detects_races()) AnnotateIgnoreReadsBegin(__FILE__, __LINE__); // and writes
}

void end_unchecked() noexcept {
    if (detects_races()) AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
}

void excuse_thread_locals() noexcept {
    if (!detects_races()) return;
    const auto excuse = [](dl_phdr_info* module, std::size_t, void*) {
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
            if (segment.p_type == PT_TLS && module->dlpi_tls_data != nullptr) {
                AnnotateBenignRaceSized(__FILE__, __LINE__, module->dlpi_tls_data, segment.p_memsz,
                                        "a gort worker's thread-locals");
            }
        }
        return 0;
    };
    dl_iterate_phdr(excuse, nullptr);
}

side_stack_scope::side_stack_scope(const stack& borrowed) noexcept
    : valgrind_id_(VALGRIND_STACK_REGISTER(borrowed.bottom, borrowed.top)) {}

side_stack_scope::~side_stack_scope() {
    VALGRIND_STACK_DEREGISTER(valgrind_id_);
}

void fiber::create(const void* caller, std::uint64_t id) noexcept {
    *this = {};
    if (!detects_races() || caller == nullptr) return;
    __tsan_func_entry(const_cast<void*>(caller));
    create_race_state(id);
    __tsan_func_exit();
}

void fiber::create_race_state(std::uint64_t id) noexcept {
    race_state_ = __tsan_create_fiber(0);
    std::array<char, 32> name;
    static_cast<void>(std::snprintf(name.data(), name.size(), "goroutine %" PRIu64, id));
    __tsan_set_fiber_name(race_state_, name.data());
}

void fiber::adopt_thread() noexcept {
    *this = {};
    if (detects_races()) race_state_ = __tsan_get_current_fiber();
}

void fiber::destroy() noexcept {
    if (bottom_ != nullptr) remove_roots(bottom_, size_);
    if (under_valgrind() && bottom_ != nullptr) {
        VALGRIND_STACK_DEREGISTER(valgrind_id_);
        static_cast<void>(VALGRIND_MAKE_MEM_NOACCESS(bottom_, size_));
    }
    if (!detects_races() || race_state_ == nullptr) return;
    void* oldest = ended_fibers[ended_count++ % ended_fibers.size()].exchange(race_state_);
    if (oldest != nullptr) __tsan_destroy_fiber(oldest);
}

void fiber::set_stack(const stack& bound, std::uint64_t id) noexcept {
    bottom_ = bound.bottom;
    size_ = bound.size;
    add_roots(bottom_, size_);
    if (detects_races() && race_state_ == nullptr) create_race_state(id);
    if (under_valgrind()) {
        valgrind_id_ = VALGRIND_STACK_REGISTER(bound.bottom, bound.bottom + size_);
        static_cast<void>(VALGRIND_MAKE_MEM_UNDEFINED(bottom_, size_));
    }
}

void fiber::leave_for(fiber& next, bool for_good) noexcept {
    if (checks_addresses()) {
        // A fake stack is made when it is first needed, and lasts until its fiber leaves for good.
        void* const rooted = fake_stack_;
        if (for_good && rooted != nullptr) remove_roots(rooted, fake_stack_size(size_));
        __sanitizer_start_switch_fiber(for_good ? nullptr : &fake_stack_, next.bottom_, next.size_);
        if (fake_stack_ != rooted) add_roots(fake_stack_, fake_stack_size(size_));
    }
    if (detects_races()) __tsan_switch_to_fiber(next.race_state_, switch_without_sync);
}

void fiber::arrive(fiber* worker) noexcept {
    if (!checks_addresses()) return;
    __sanitizer_finish_switch_fiber(fake_stack_, worker != nullptr ? &worker->bottom_ : nullptr,
                                    worker != nullptr ? &worker->size_ : nullptr);
}

} // namespace gort::detail::sanitizers
