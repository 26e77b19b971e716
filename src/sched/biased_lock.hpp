// A lock that one processor can pass without an atomic instruction, which on some machines costs
// more than all the rest of a buffered send.
//
// The processor that the lock is biased to announces itself in a seat of its own, then checks that
// the bias still stands. Anyone else takes the lock, removes the bias, makes a heavy fence, and
// waits for the seat to empty. That takes microseconds, so a processor tries for a bias only once
// in thousands of operations, and gets it only if no other has locked since its last try.
//
// Users are numbered from one. Zero stands for any that has no processor.
#pragma once

#include "base/atomics.hpp"

#include <cstdint>

namespace gort::detail {

struct bias_seat {
    atomic<void*> passing{nullptr};
    std::uint32_t locked_operations = 0;
};

/// What passing needs of a user, worked out once.
struct bias_ticket {
    std::uint32_t favour = ~std::uint32_t{0}; // the word of a lock that is biased to it
    bias_seat* seat = nullptr;

    void end_passing() const noexcept {
        // Release pairs with the acquire in end_others_favour().
        seat->passing.store(nullptr, release_order);
    }
};

/// Users provides, all static:
///   std::uint32_t caller();   bias_seat& seat(std::uint32_t user);   courting_period;
///   bool may_bias();   void fence_all();   void wait_until(condition);
template <class Users>
class bias {
public:
    /// A user, perhaps with `biased`. It is written under a lock.
    using word = atomic<std::uint32_t>;

    [[nodiscard]] static bool is_for(const word& favoured, std::uint32_t user) noexcept {
        return favoured.load(relaxed) == (user | biased);
    }
    [[nodiscard]] static bool excludes(const word& favoured, std::uint32_t user) noexcept {
        const std::uint32_t seen = favoured.load(relaxed);
        return seen != 0 && (seen & ~biased) != user;
    }

    [[nodiscard]] static bias_ticket ticket_of(std::uint32_t user) noexcept {
        return {user | biased, &Users::seat(user)};
    }

    /// If true, the caller is as good as the holder until end_passing(), but must not wait.
    [[nodiscard, gnu::always_inline]] static bool try_pass(word& favoured,
                                                           bias_ticket own) noexcept {
        if (favoured.load(relaxed) != own.favour)
            [[unlikely]] // the atomic that follows hides a jump
            return false;
        own.seat->passing.store(&favoured, release_order); // as in end_passing()
        light_fence();
        if (favoured.load(relaxed) == own.favour) [[likely]]
            return true;
        own.end_passing();
        return false;
    }

    // Under the lock.

    /// No other is favoured.
    static void try_for(word& favoured, std::uint32_t user) noexcept {
        if (user == 0 || !Users::may_bias()) return;
        favoured.store(favoured.load(relaxed) == 0 ? user : user | biased, relaxed);
    }

    [[gnu::noinline]] static void end_others_favour(word& favoured) noexcept {
        if (!excludes(favoured, Users::caller())) return;
        const std::uint32_t earlier = favoured.load(relaxed);
        favoured.store(0, relaxed);
        if ((earlier & biased) == 0) return;
        Users::fence_all();
        const bias_seat& seat = Users::seat(earlier & ~biased);
        Users::wait_until([&] { return seat.passing.load(acquire) != &favoured; });
    }

private:
    static constexpr std::uint32_t biased = std::uint32_t{1} << 31;
};

template <class Users>
class biased_lock {
public:
    void lock() noexcept {
        lock_.lock();
        if (favoured_.load(relaxed) != 0) [[unlikely]]
            bias<Users>::end_others_favour(favoured_);
    }
    void unlock() noexcept { lock_.unlock(); }

    /// Fails if that would mean waiting, or ending another's favour.
    [[nodiscard]] bool try_lock_as(std::uint32_t user) noexcept {
        if (!lock_.try_lock()) return false;
        if (!bias<Users>::excludes(favoured_, user)) [[likely]]
            return true;
        lock_.unlock();
        return false;
    }

    /// Under the lock, after an operation that passing would have served.
    void court(std::uint32_t user) noexcept {
        if (++Users::seat(user).locked_operations % Users::courting_period == 0) [[unlikely]]
            bias<Users>::try_for(favoured_, user);
    }

    [[nodiscard, gnu::always_inline]] bool try_pass(bias_ticket own) noexcept {
        return bias<Users>::try_pass(favoured_, own);
    }

private:
    atomic<std::uint32_t> favoured_{0};
    lock_type lock_;
};

} // namespace gort::detail
