#include "trace/sites.hpp"

#include "trace/encoding.hpp"

#include <gort/detail/wait_list.hpp>

#include <memory>
#include <mutex>

namespace gort::detail::trace {
namespace {

constexpr std::uint32_t most_sites = 12'000;
constexpr std::size_t longest_file = 400;
constexpr std::size_t longest_record = longest_file + longest_event;

constinit short_lock adding;
constinit std::uint32_t site_count = 0;
constinit std::array<std::byte, std::size_t{2} << 20> site_records{}; // untouched until used
constinit std::atomic<std::size_t> site_bytes{0};

/// False if there is no room.
bool add_record(std::source_location site) noexcept {
    const std::size_t used = site_bytes.load(relaxed);
    if (site_count == most_sites || site_records.size() - used < longest_record) return false;
    std::string_view file = site.file_name();
    if (file.size() > longest_file) file.remove_prefix(file.size() - longest_file);
    std::byte* const payload = &site_records[used + sizeof(std::uint16_t)];
    encoder out{payload};
    out.put_all(++site_count, site.line(), file,
                shortened(site.function_name(), longest_trace_text));
    const auto size = static_cast<std::uint16_t>(out.cursor - payload);
    std::memcpy(&site_records[used], &size, sizeof size);
    // Release pairs with the acquire in records().
    site_bytes.store(used + sizeof size + size, release_order);
    return true;
}

} // namespace

constinit decltype(sites::slots_) sites::slots_{};

std::uint32_t sites::find_or_add(std::source_location site) noexcept {
    std::unique_lock hold(adding, std::defer_lock);
    for (std::size_t index = home_of(site);;) {
        slot& one = slots_[index];
        const std::uintptr_t key = one.key.load(acquire);
        if (key == key_of(site)) return one.id.load(relaxed);
        if (key != 0 || index == 0) {
            index = (index + 1) % slots_.size();
        } else if (!hold.owns_lock()) {
            hold.lock(); // and look at the slot again
        } else {
            if (!add_record(site)) return 0;
            one.id.store(site_count, relaxed);
            one.key.store(key_of(site), release_order);
            return site_count;
        }
    }
}

std::span<const std::byte> sites::records() noexcept {
    return std::span(site_records).first(site_bytes.load(acquire));
}

void sites::forget_lock() noexcept {
    std::construct_at(&adding);
}

} // namespace gort::detail::trace
