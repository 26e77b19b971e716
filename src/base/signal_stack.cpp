#include "base/signal_stack.hpp"

#include "base/pages.hpp"
#include "base/report.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>

namespace gort::detail {
namespace {

constexpr std::size_t signal_stack_size = std::size_t{128} << 10;

} // namespace

signal_stack::signal_stack() noexcept {
    own_.ss_size = signal_stack_size;
    own_.ss_sp = map_pages(signal_stack_size, "a signal stack", MAP_STACK | MAP_NORESERVE);
    if (mprotect(own_.ss_sp, page_size(), PROT_NONE) != 0) {
        out_of_memory("a signal stack's guard", page_size(), errno);
    }
    if (sigaltstack(&own_, &previous_) != 0) fatal_refusal("sigaltstack", errno);
}

signal_stack::~signal_stack() {
    sigaltstack(&previous_, nullptr);
    unmap_pages(own_.ss_sp, signal_stack_size);
}

} // namespace gort::detail
