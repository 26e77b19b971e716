#include "stack/call_trace.hpp"

#include <sys/auxv.h>
#include <ucontext.h>
#include <unwind.h>

#include <atomic>
#include <exception>

// Calls _Unwind_Backtrace on the caller's stack, from a frame whose unwind information says that it
// was called by the parked code: the registers are where Boost.Context saved them. tools/gdb has
// the same table.
extern "C" [[gnu::visibility("hidden")]] void
gort_unwind_parked(_Unwind_Trace_Fn visit, void* argument, gort::detail::saved_registers parked);

#if defined(__x86_64__)
asm(R"(
    .pushsection .text
    .globl gort_unwind_parked
    .hidden gort_unwind_parked
    .type gort_unwind_parked, @function
gort_unwind_parked:
    .cfi_startproc
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_offset rbx, -16
    mov %rdx, %rbx
    .cfi_remember_state
    .cfi_def_cfa rbx, 0x48
    .cfi_offset r12, -0x38
    .cfi_offset r13, -0x30
    .cfi_offset r14, -0x28
    .cfi_offset r15, -0x20
    .cfi_offset rbx, -0x18
    .cfi_offset rbp, -0x10
    call _Unwind_Backtrace@PLT
    .cfi_restore_state
    pop %rbx
    .cfi_adjust_cfa_offset -8
    .cfi_restore rbx
    ret
    .cfi_endproc
    .size gort_unwind_parked, . - gort_unwind_parked
    .popsection
)");
#else
asm(R"(
    .pushsection .text
    .balign 4
    .globl gort_unwind_parked
    .hidden gort_unwind_parked
    .type gort_unwind_parked, %function
gort_unwind_parked:
    .cfi_startproc
    stp x19, x30, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    .cfi_offset x19, -16
    .cfi_offset x30, -8
    mov x19, x2
    .cfi_remember_state
    .cfi_def_cfa x19, 0xb0
    .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
    .cfi_offset \n, (\n - 19) * 8 - 0x70
    .endr
    bl _Unwind_Backtrace
    .cfi_restore_state
    ldp x19, x30, [sp], 16
    .cfi_adjust_cfa_offset -16
    .cfi_restore x19
    .cfi_restore x30
    ret
    .cfi_endproc
    .size gort_unwind_parked, . - gort_unwind_parked
    .popsection
)");
#endif

namespace gort::detail {
namespace {

// The size of the saved registers, and where in them make_fcontext() puts the entry point.
#if defined(__x86_64__)
constexpr std::size_t saved_words = 9;
constexpr std::size_t entry_word = 6;
#else
constexpr std::size_t saved_words = 22;
constexpr std::size_t entry_word = 20;
#endif

/// False for a Boost.Context that lays them out otherwise, as one built for shadow stacks does.
bool knows_layout() noexcept {
    alignas(16) std::array<std::uintptr_t, 64> room{};
    void (*const entry)(switch_arrival) = [](switch_arrival) {};
    const std::uintptr_t* const top = room.data() + room.size();
    const auto* made = static_cast<const std::uintptr_t*>(
        boost::context::detail::make_fcontext(room.data() + room.size(), sizeof room, entry));
    return made + saved_words == top && made[entry_word] == reinterpret_cast<std::uintptr_t>(entry);
}

/// Whether the unwinder takes a lock to find a frame's description. It does in a static program,
/// which registers them, and wherever it cannot use _dl_find_object.
bool unwinder_locks() noexcept {
#if __GLIBC_PREREQ(2, 35)
    return getauxval(AT_BASE) == 0;
#else
    return true;
#endif
}

/// Whether the frame is one that is rewritten to become a handler's, as an exception lands.
bool lands_exceptions(_Unwind_Context* frame) noexcept {
    const std::uintptr_t start = _Unwind_GetRegionStart(frame);
    return start == reinterpret_cast<std::uintptr_t>(&_Unwind_RaiseException) ||
           start == reinterpret_cast<std::uintptr_t>(&_Unwind_Resume) ||
           start == reinterpret_cast<std::uintptr_t>(&_Unwind_Resume_or_Rethrow) ||
           start == reinterpret_cast<std::uintptr_t>(&_Unwind_ForcedUnwind);
}

// Read in signal handlers. No goroutine changes thread while it walks a stack.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::atomic<int> walks_under_way{0};

struct walk {
    call_trace& trace;
    std::size_t frames_to_skip = 0;
    bool awaits_signal_frame = false;
    return_slots* slots = nullptr;
    const std::uintptr_t* base = nullptr;
    std::size_t searched_words = 0;
    /// So many of the innermost frames may be in the middle of landing an exception.
    std::size_t unsteady_frames = 0;

    /// From the caller, unless `parked` is given.
    [[gnu::always_inline]] void run(saved_registers parked = nullptr) noexcept {
        ++walks_under_way;
        if (parked != nullptr) {
            gort_unwind_parked(&visit, this, parked);
        } else {
            _Unwind_Backtrace(&visit, this);
        }
        --walks_under_way;
    }

    /// The return address into a frame lies somewhere in the frame below it.
    void find_slot(std::uintptr_t address, std::uintptr_t frame_start) noexcept {
        const std::size_t end =
            (frame_start - reinterpret_cast<std::uintptr_t>(base)) / sizeof *base;
        std::size_t word = end;
        while (word > searched_words && base[word - 1] != address) --word;
        slots->complete &= word > searched_words;
        slots->words[trace.size] = static_cast<std::uint32_t>(word - 1);
        searched_words = end;
    }

    static _Unwind_Reason_Code visit(_Unwind_Context* frame, void* argument) noexcept {
        auto& self = *static_cast<walk*>(argument);
        int was_interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
        if (self.frames_to_skip != 0) {
            --self.frames_to_skip;
            return _URC_NO_REASON;
        }
        if (self.awaits_signal_frame && was_interrupted != 0) {
            self.awaits_signal_frame = false;
            self.trace.size = 0;
        }
        if (address == 0) return _URC_END_OF_STACK;
        if (self.trace.size == call_trace::capacity) {
            self.trace.truncated = true;
            return _URC_END_OF_STACK;
        }
        if (self.slots != nullptr) self.find_slot(address, _Unwind_GetCFA(frame));
        self.trace.addresses[self.trace.size++] = was_interrupted != 0 ? address : address - 1;
        self.trace.truncated = self.trace.size <= self.unsteady_frames && lands_exceptions(frame);
        return self.trace.truncated ? _URC_END_OF_STACK : _URC_NO_REASON;
    }
};

void clear(call_trace& trace) noexcept {
    trace.size = 0;
    trace.truncated = false;
}

} // namespace

bool return_slots::match(saved_registers parked, const call_trace& trace) const noexcept {
    if (!complete) return false;
    const auto* base = static_cast<const std::uintptr_t*>(parked);
    for (std::size_t frame = 0; frame < trace.size; ++frame) {
        if (base[words[frame]] != trace.addresses[frame] + 1) return false;
    }
    return true;
}

bool may_hold_unwinder_lock() noexcept {
    return unwinder_locks() && (walks_under_way != 0 || std::uncaught_exceptions() != 0);
}

void trace_caller(call_trace& trace) noexcept {
    clear(trace);
    walk state{.trace = trace};
    state.run();
}

void trace_interrupted(call_trace& trace) noexcept {
    clear(trace);
    walk state{.trace = trace, .awaits_signal_frame = true};
    state.run();
}

void sample_interrupted(call_trace& trace, const void* context, bool may_wait) noexcept {
    clear(trace);
    if (may_hold_unwinder_lock() || (!may_wait && unwinder_locks())) {
        const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
        trace.addresses[trace.size++] = static_cast<std::uintptr_t>(machine.gregs[REG_RIP]);
#else
        trace.addresses[trace.size++] = machine.pc;
#endif
        trace.truncated = true;
        return;
    }
    // The landing frame calls a helper, which calls memcpy.
    walk state{.trace = trace, .awaits_signal_frame = true, .unsteady_frames = 3};
    state.run();
}

void trace_parked(saved_registers parked, call_trace& trace, return_slots& slots) noexcept {
    clear(trace);
    slots.complete = knows_layout();
    if (!slots.complete) return;
    walk state{.trace = trace,
               .frames_to_skip = 1,
               .slots = &slots,
               .base = static_cast<const std::uintptr_t*>(parked)};
    state.run(parked);
}

std::uintptr_t interrupted_stack_pointer(const void* context) noexcept {
    const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    return static_cast<std::uintptr_t>(machine.gregs[REG_RSP]);
#else
    return machine.sp;
#endif
}

} // namespace gort::detail
