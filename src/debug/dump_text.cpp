#include "debug/dump_text.hpp"

#include <algorithm>
#include <cinttypes>

namespace gort::detail {
namespace {

void print_time(text_output& out, const char* before, nanos length) noexcept {
    if (length == individual::unknown) return;
    const nanos seconds = length / second;
    if (seconds == 0) {
        out.print("%s%" PRId64 " ms", before, length / millisecond);
    } else if (seconds < 120) {
        out.print("%s%" PRId64 ".%" PRId64 " s", before, seconds, length % second * 10 / second);
    } else {
        out.print("%s%" PRId64 " min", before, seconds / 60);
    }
}

void print_identity(text_output& out, const situation& shared, const individual& one) noexcept {
    out.print("%s %" PRIu64, shared.is_thread ? "thread" : "goroutine", one.id);
    if (shared.is_thread && one.id == static_cast<std::uint64_t>(getpid())) out.print(" (main)");
    if (one.name.front() != '\0') out.print(" \"%s\"", one.name.data());
}

void print_activity(text_output& out, const situation& shared) noexcept {
    switch (shared.doing) {
    case activity::caller:
    case activity::running:
        return out.print(": running");
    case activity::system_call:
        return out.print(": blocked in system call %ld", shared.system_call);
    case activity::runnable:
        return out.print(": runnable");
    case activity::not_started:
        return out.print(": not started yet");
    case activity::waiting:
        return out.print(": waiting for %s", wait_text(shared.reason));
    }
}

void print_own_wait(text_output& out, const individual& one) noexcept {
    const std::size_t shown = std::min(one.object_count, one.objects.size());
    for (std::size_t index = 0; index < shown; ++index) {
        out.print("%s%p", index == 0 ? " on " : ", ", one.objects[index]);
    }
    if (one.object_count > shown) out.print(" and %zu more", one.object_count - shown);
    print_time(out, " for ", one.waited);
}

void print_parent(text_output& out, const individual& one) noexcept {
    if (one.parent_id != 0) {
        out.print(" by goroutine %" PRIu64, one.parent_id);
    } else {
        out.print(" by a thread or a timer");
    }
}

void print_members(text_output& out, const group& many) noexcept {
    const std::size_t shown = std::min(many.size, many.members.size());
    for (const individual& one : std::span(many.members).first(shown)) {
        out.print("  ");
        print_identity(out, many.shared, one);
        print_own_wait(out, one);
        if (!many.shared.is_thread) {
            out.print(", started");
            print_parent(out, one);
        }
        out.print("\n");
    }
    if (many.size > shown) out.print("  and %zu more\n", many.size - shown);
}

void print_group(text_output& out, const group& entry, naming style) noexcept {
    const situation& shared = entry.shared;
    const individual& first = entry.members.front();
    out.print("\n");
    if (entry.size == 1) {
        print_identity(out, shared, first);
        print_activity(out, shared);
        print_own_wait(out, first);
        out.print("\n");
    } else {
        out.print("%zu %s", entry.size, shared.is_thread ? "threads" : "goroutines");
        print_activity(out, shared);
        print_time(out, " for ", entry.shortest_wait);
        print_time(out, " to ", entry.longest_wait);
        out.print("\n");
        print_members(out, entry);
    }
    if (shared.wait_site.line() != 0) {
        out.print("  waiting at %s:%u\n", shared.wait_site.file_name(), shared.wait_site.line());
    }
    if (!shared.is_thread) {
        out.print("  started at %s:%u", shared.start_site.file_name(), shared.start_site.line());
        if (entry.size == 1) print_parent(out, first);
        out.print("\n");
    }
    print_trace(out, shared.trace, style);
}

} // namespace

void print_snapshot(text_output& out, const snapshot& seen, naming style) noexcept {
    const std::size_t count = seen.goroutine_count();
    out.print("gort: %zu goroutine%s\n", count, count == 1 ? "" : "s");
    for (const group* entry : seen.groups()) print_group(out, *entry, style);
    if (seen.omitted() != 0) {
        out.print("\n%zu more are left out, for lack of room\n", seen.omitted());
    }
}

} // namespace gort::detail
