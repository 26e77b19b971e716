#include "stack/sanitizers.hpp"

#include <link.h>

#include <array>
#include <atomic>
#include <span>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' names
extern "C" {
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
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

// clang's detector misses races with a fiber whose identity has been reused, so destruction lags.
constinit std::array<std::atomic<void*>, 256> ended_fibers{};
constinit std::atomic<std::size_t> ended_count{0};

} // namespace

bool detects_races() noexcept {
    return &__tsan_create_fiber != nullptr;
}

bool any() noexcept {
    return detects_races() || checks_addresses() || checks_leaks();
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

void fiber::create(const void* caller) noexcept {
    fake_stack_ = nullptr;
    if (!detects_races()) return;
    __tsan_func_entry(const_cast<void*>(caller));
    race_state_ = __tsan_create_fiber(0);
    __tsan_func_exit();
}

void fiber::adopt_thread() noexcept {
    *this = {};
    if (detects_races()) race_state_ = __tsan_get_current_fiber();
}

void fiber::destroy() noexcept {
    remove_roots(bottom_, size_);
    if (!detects_races()) return;
    void* oldest = ended_fibers[ended_count++ % ended_fibers.size()].exchange(race_state_);
    if (oldest != nullptr) __tsan_destroy_fiber(oldest);
}

void fiber::set_stack(const stack& bound) noexcept {
    bottom_ = bound.bottom;
    size_ = bound.size;
    add_roots(bottom_, size_);
}

void fiber::leave_for(fiber& next, bool for_good) noexcept {
    if (checks_addresses()) {
        __sanitizer_start_switch_fiber(for_good ? nullptr : &fake_stack_, next.bottom_, next.size_);
    }
    if (detects_races()) __tsan_switch_to_fiber(next.race_state_, switch_without_sync);
}

void fiber::arrive(fiber* worker) noexcept {
    if (!checks_addresses()) return;
    __sanitizer_finish_switch_fiber(fake_stack_, worker != nullptr ? &worker->bottom_ : nullptr,
                                    worker != nullptr ? &worker->size_ : nullptr);
}

} // namespace gort::detail::sanitizers
