// Numbers the source lines that events mention, for the life of the process.
//
// A site is known by the address of its constant description. Its text is copied when it is first
// seen, since the plugin that holds it may be unloaded before the file is written.
#pragma once

#include "base/atomics.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <span>

namespace gort::detail::trace {

class [[gnu::visibility("hidden")]] sites {
public:
    /// Zero for no site, and for new ones once the table is full. The caller cannot be suspended.
    [[gnu::always_inline]] static std::uint32_t id_of(std::source_location site) noexcept {
        const slot& first = slots_[home_of(site)];
        // Acquire pairs with the release in find_or_add().
        return first.key.load(acquire) == key_of(site) ? first.id.load(relaxed) : find_or_add(site);
    }

    /// The records of all sites so far, each a payload of its own behind its two-byte size.
    static std::span<const std::byte> records() noexcept;

    /// In the child of a fork.
    static void forget_lock() noexcept;

private:
    struct slot {
        std::atomic<std::uintptr_t> key;
        std::atomic<std::uint32_t> id;
    };
    static constexpr unsigned index_bits = 14;

    static std::uintptr_t key_of(std::source_location site) noexcept {
        return std::bit_cast<std::uintptr_t>(site);
    }
    /// The null site goes to slot zero, which stays empty and so matches it.
    static std::size_t home_of(std::source_location site) noexcept {

        return key_of(site) * 0x9e3779b97f4a7c15U >> (64 - index_bits);
    }
    static std::uint32_t find_or_add(std::source_location site) noexcept;

    static std::array<slot, std::size_t{1} << index_bits> slots_;
};

} // namespace gort::detail::trace
