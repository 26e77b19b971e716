#include "base/pages.hpp"

#include "base/report.hpp"
#include "base/system.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <charconv>

namespace gort::detail {

std::size_t page_size() noexcept {
    return getauxval(AT_PAGESZ);
}

std::size_t round_up_to_pages(std::size_t bytes) noexcept {
    const std::size_t page = page_size();
    return (bytes + page - 1) / page * page;
}

std::size_t mapping_limit() noexcept {
    std::array<char, 32> buffer;
    const std::string_view text = read_small_file("/proc/sys/vm/max_map_count", buffer);
    std::size_t limit = 65'530; // the kernel's default
    std::from_chars(text.begin(), text.end(), limit);
    return limit;
}

void* map_pages(std::size_t bytes, const char* purpose, int flags, void* at) noexcept {
    void* pages =
        mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (pages == MAP_FAILED) out_of_memory(purpose, bytes, errno);
    return pages;
}

void* resize_pages(void* pages, std::size_t old_bytes, std::size_t new_bytes,
                   const char* purpose) noexcept {
    if (old_bytes == 0) return map_pages(new_bytes, purpose);
    void* resized = mremap(pages, old_bytes, new_bytes, MREMAP_MAYMOVE);
    if (resized == MAP_FAILED) out_of_memory(purpose, new_bytes, errno);
    return resized;
}

void unmap_pages(void* pages, std::size_t bytes) noexcept {
    // Splitting a mapping fails at the limit on mappings; the memory can still go back.
    if (munmap(pages, bytes) != 0) system_call(SYS_madvise, pages, bytes, MADV_DONTNEED);
}

void out_of_memory(const char* purpose, std::size_t bytes, int error) noexcept {
    fatal(
        "out of address space or memory: cannot map %zu bytes for %s (%s). The limits are: address "
        "space (RLIMIT_AS, ulimit -v) %s, data (RLIMIT_DATA) %s, vm.max_map_count %zu, after "
        "mlockall locked memory (RLIMIT_MEMLOCK) %s, and the commit limit if "
        "vm.overcommit_memory is 2",
        bytes, purpose, error_text(error), limit_text(RLIMIT_AS).c_str(),
        limit_text(RLIMIT_DATA).c_str(), mapping_limit(), limit_text(RLIMIT_MEMLOCK).c_str());
}

} // namespace gort::detail
