#include "debug/scratch.hpp"

#include "base/pages.hpp"
#include "stack/sanitizers.hpp"
#include "stack/switch.hpp"

#include <sys/mman.h>

namespace gort::detail {
namespace {

constexpr std::size_t scratch_stack_size = std::size_t{2} << 20;

struct errand : resumable {
    const std::function<void()>* body;
};

[[noreturn]] void run_errand(switch_arrival arrival) noexcept {
    mark_outermost_frame();
    (*static_cast<errand*>(static_cast<resumable*>(arrival.data))->body)();
    resumable nobody;
    resume<guard_method::regions>(nobody, arrival.fctx);
    __builtin_unreachable();
}

} // namespace

scratch_pages::scratch_pages(std::size_t bytes) noexcept {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return;
    start_ = pages;
    bytes_ = bytes;
}

scratch_pages::~scratch_pages() {
    if (start_ != nullptr) unmap_pages(start_, bytes_);
}

bool run_on_scratch_stack(const std::function<void()>& body) noexcept {
    const scratch_pages pages(guard_size + scratch_stack_size);
    const std::span<std::byte> memory = pages.as<std::byte>();
    if (memory.empty()) return false;
    mprotect(memory.data(), guard_size, PROT_NONE);
    stack spare{};
    spare.bottom = memory.data() + guard_size;
    spare.top = spare.bottom + scratch_stack_size;
    spare.size = scratch_stack_size;

    errand job{{}, &body};
    const sanitizers::side_stack_scope announced(spare);
    start_on(job, spare, &run_errand);
    return true;
}

} // namespace gort::detail
