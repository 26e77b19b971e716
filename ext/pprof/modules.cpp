#include "modules.hpp"

#include <link.h>
#include <unistd.h>

#include <cstring>
#include <exception>
#include <filesystem>
#include <span>
#include <string_view>

namespace gort::pprof::detail {
namespace {

using program_header = ElfW(Phdr);

std::string hexadecimal(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const char one : bytes) {
        const auto byte = static_cast<unsigned char>(one);
        text += {digits[byte / 16U], digits[byte % 16U]};
    }
    return text;
}

std::string find_build_id(const dl_phdr_info& module) {
    for (const program_header& header : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
        if (header.p_type != PT_NOTE) continue;
        const std::size_t alignment = header.p_align == 8 ? 8 : 4;
        const auto aligned = [&](std::size_t size) { return (size + alignment - 1) & -alignment; };
        const std::string_view notes(
            reinterpret_cast<const char*>(module.dlpi_addr + header.p_vaddr), header.p_memsz);
        ElfW(Nhdr) note{};
        for (std::size_t place = 0; place + sizeof note <= notes.size();) {
            std::memcpy(&note, notes.data() + place, sizeof note);
            const std::string_view owner = notes.substr(place + sizeof note, note.n_namesz);
            const std::size_t content = aligned(place + sizeof note + note.n_namesz);
            if (note.n_type == NT_GNU_BUILD_ID && owner.starts_with("GNU") &&
                content < notes.size()) {
                return hexadecimal(notes.substr(content, note.n_descsz));
            }
            place = aligned(content + note.n_descsz);
        }
    }
    return {};
}

void add_segments(const dl_phdr_info& module, std::vector<code_segment>& segments) {
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    std::error_code ignored;
    const std::string path =
        *module.dlpi_name != '\0'
            ? module.dlpi_name
            : std::filesystem::read_symlink("/proc/self/exe", ignored).string();
    for (const program_header& header : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
        if (header.p_type != PT_LOAD || (header.p_flags & PF_X) == 0) continue;
        // In whole pages, as the kernel maps it.
        const std::uintptr_t start = module.dlpi_addr + header.p_vaddr;
        segments.push_back({start & -page, (start + header.p_memsz + page - 1) & -page,
                            header.p_offset & -page, path, find_build_id(module)});
    }
}

} // namespace

std::vector<code_segment> loaded_code() {
    struct listing {
        std::vector<code_segment> segments;
        std::exception_ptr failure; // it must not pass through the loader, which holds a lock
    } found;
    dl_iterate_phdr(
        [](dl_phdr_info* module, std::size_t, void* argument) {
            auto& into = *static_cast<listing*>(argument);
            try {
                add_segments(*module, into.segments);
            } catch (...) {
                into.failure = std::current_exception();
            }
            return into.failure ? 1 : 0;
        },
        &found);
    if (found.failure) std::rethrow_exception(found.failure);
    return std::move(found.segments);
}

} // namespace gort::pprof::detail
