#include "debug/symbols.hpp"

#include <backtrace.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdlib>
#include <memory>
#include <source_location>
#include <string_view>

namespace gort::detail {
namespace {

using namespace std::string_view_literals;

void ignore_error(void* /*data*/, const char* /*message*/, int /*error*/) {}

/// libbacktrace reads the modules once and never frees them, so the state is kept until another
/// module has been loaded. Null if there is no memory.
backtrace_state* debug_information() noexcept {
    constinit static backtrace_state* state = nullptr;
    constinit static unsigned long long loads_when_read = 0;
    unsigned long long loads = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* first, std::size_t, void* count) {
            *static_cast<unsigned long long*>(count) = first->dlpi_adds;
            return 1;
        },
        &loads);
    if (state == nullptr || loads != loads_when_read) {
        state = backtrace_create_state(nullptr, 0, &ignore_error, nullptr);
        loads_when_read = loads;
    }
    return state;
}

struct frame {
    std::string_view function; // each is empty or null-terminated
    std::string_view file;
    int line = 0;
};

std::string_view text_of(const char* text) noexcept {
    return text != nullptr ? text : "";
}

/// The frames of one address: those that were inlined, then the function that holds them.
struct frames_at {
    frames_at(backtrace_state* state, std::uintptr_t address) noexcept {
        const auto on_line = [](void* self, std::uintptr_t, const char* file, int line,
                                const char* function) {
            auto& found = *static_cast<frames_at*>(self);
            found.size = std::min(found.size + 1, found.frames.size());
            found.frames[found.size - 1] = {text_of(function), text_of(file), line};
            return 0;
        };
        const auto on_symbol = [](void* self, std::uintptr_t, const char* name, std::uintptr_t,
                                  std::uintptr_t) {
            auto& found = *static_cast<frames_at*>(self);
            // GCC's debug information names a function without linkage by its last word only.
            std::string_view& known = found.frames[found.size - 1].function;
            if (name != nullptr &&
                (known.empty() || (!known.starts_with("_Z") && text_of(name).starts_with("_Z")))) {
                known = name;
            }
        };
        if (state != nullptr) backtrace_pcinfo(state, address, on_line, &ignore_error, this);
        size = std::max(size, std::size_t{1});
        if (state != nullptr) backtrace_syminfo(state, address, on_symbol, &ignore_error, this);
    }

    std::size_t size = 0;
    std::array<frame, 64> frames{};
};

bool is_plumbing(const frame& one) noexcept {
    constexpr std::string_view this_file = std::source_location::current().file_name();
    constexpr std::string_view own_sources = this_file.substr(0, this_file.rfind("debug/"));
    constexpr std::array files{"/gort/detail/"sv, "/bits/invoke.h"sv, "/bits/std_function.h"sv,
                               "/bits/mofunc_impl.h"sv, "/bits/refwrap.h"sv};
    constexpr std::array standard_files{"/tuple"sv, "/functional"sv};
    constexpr std::array prefixes{"_ZN4gort6detail"sv, "_ZNK4gort6detail"sv, "_ZZN4gort6detail"sv,
                                  "__libc_start_"sv};
    const auto any = [](const auto& parts, auto test) { return std::ranges::any_of(parts, test); };
    if (one.function == "_start" || one.function.starts_with(prefixes.back())) return true;
    // The file decides if it is known: the program's own code may be inlined into gort's.
    if (one.file.empty()) {
        return any(prefixes, [&](auto prefix) { return one.function.starts_with(prefix); });
    }
    return any(files, [&](auto part) { return one.file.contains(part); }) ||
           any(standard_files, [&](auto end) { return one.file.ends_with(end); }) ||
           (one.file.starts_with(own_sources) && !own_sources.empty() &&
            (one.function.contains("4gort") || !one.function.starts_with("_Z")));
}

/// Null if the name is to stay as it is.
std::unique_ptr<char, decltype(&std::free)> demangle(const char* name, naming style) noexcept {
    const bool wanted = style == naming::demangled && text_of(name).starts_with("_Z");
    return {wanted ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr, &std::free};
}

void print_function(text_output& out, const char* name, naming style) noexcept {
    constexpr int longest_name = 300;
    const auto demangled = demangle(name, style);
    const std::string_view shown = demangled ? demangled.get() : name;
    out.print("    %.*s%s", longest_name, shown.data(), shown.size() > longest_name ? "..." : "");
}

Dl_info module_of(std::uintptr_t address) noexcept {
    Dl_info module{};
    dladdr(reinterpret_cast<void*>(address), &module);
    return module;
}

void print_frame(text_output& out, const frame& one, std::uintptr_t address,
                 naming style) noexcept {
    print_function(out, one.function.empty() ? "??" : one.function.data(), style);
    if (!one.file.empty()) {
        out.print(" at %.*s:%d\n", static_cast<int>(one.file.size()), one.file.data(), one.line);
        return;
    }
    const Dl_info module = module_of(address);
    out.print(" in %s+0x%" PRIxPTR "\n", module.dli_fname != nullptr ? module.dli_fname : "??",
              address - reinterpret_cast<std::uintptr_t>(module.dli_fbase));
}

} // namespace

void drop_inner_plumbing(call_trace& trace) noexcept {
    const auto kept = std::ranges::find_if_not(trace.calls(), [](std::uintptr_t address) {
        const frames_at found(debug_information(), address);
        return std::ranges::all_of(std::span(found.frames).first(found.size), is_plumbing);
    });
    const auto dropped = kept - trace.calls().begin();
    std::shift_left(trace.addresses.begin(), trace.addresses.end(), dropped);
    trace.size -= static_cast<std::size_t>(dropped);
}

void print_trace(text_output& out, const call_trace& trace, naming style) noexcept {
    std::span<const std::uintptr_t> calls = trace.calls();
    backtrace_state* const state = calls.empty() ? nullptr : debug_information();
    while (!calls.empty()) {
        const std::uintptr_t address = calls.front();
        const frames_at found(state, address);
        for (const frame& one : std::span(found.frames).first(found.size)) {
            if (!is_plumbing(one)) print_frame(out, one, address, style);
        }
        std::size_t repeats = 1;
        while (repeats < calls.size() && calls[repeats] == address) ++repeats;
        if (repeats <= 3) repeats = 1;
        if (repeats > 1) out.print("    ... the same call %zu times more\n", repeats - 1);
        calls = calls.subspan(repeats);
    }
    if (trace.truncated) out.print("    ...\n");
}

void for_each_frame(std::uintptr_t address, const std::function<void(const source_frame&)>& visit) {
    const frames_at found(debug_information(), address);
    for (const frame& one : std::span(found.frames).first(found.size)) {
        const char* const name = one.function.empty() ? "" : one.function.data();
        const auto demangled = demangle(name, naming::demangled);
        visit({demangled ? demangled.get() : name, one.file, one.line, is_plumbing(one)});
    }
}

bool may_be_inside_malloc(std::uintptr_t address) noexcept {
    const void* const module = module_of(address).dli_fbase;
    return module == module_of(reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, "malloc")))
                         .dli_fbase ||
           text_of(module_of(address).dli_fname).contains("libc.so");
}

} // namespace gort::detail
