#include "report.hpp"

#include <array>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>

namespace samefiles {
namespace {

using namespace std::chrono_literals;

std::string hex(std::span<const unsigned char> bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const std::size_t byte : bytes) text += {digits[byte / 16], digits[byte % 16]};
    return text;
}

/// Escapes as sha256sum does and, for a terminal, the other control characters too.
std::string escaped(std::string_view path, bool terminal) {
    std::string text;
    for (const char letter : path) {
        const auto byte = static_cast<unsigned char>(letter);
        if (letter == '\\') {
            text += "\\\\";
        } else if (letter == '\n') {
            text += "\\n";
        } else if (letter == '\r') {
            text += "\\r";
        } else if (terminal && (byte < 0x20 || byte == 0x7f)) {
            text += "\\x" + hex({&byte, 1});
        } else if (terminal && byte >= 0x80 && byte < 0xa0 && text.ends_with('\xc2')) {
            text.pop_back(); // U+0080 to U+009F are controls too
            text += "\\xc2\\x" + hex({&byte, 1});
        } else {
            text += letter;
        }
    }
    return text;
}

std::string in_units(std::uint64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024; ++unit) amount /= 1024;
    std::ostringstream text;
    text << std::fixed << std::setprecision(unit == 0 ? 0 : 1) << amount << ' ' << units.at(unit);
    return text.str();
}

std::string counted(std::uint64_t count, const std::string& noun) {
    return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

} // namespace

void print_groups(std::span<const group> groups) {
    const bool terminal = isatty(STDOUT_FILENO) == 1;
    for (const group& same : groups) {
        if (&same != groups.data()) std::cout << '\n';
        std::cout << "# " << same.files.size() << " files of " << in_units(same.files.front().size)
                  << ", " << in_units(same.wasted_bytes) << " wasted\n";
        const std::string sum = hex(same.sum);
        for (const file& copy : same.files) {
            const std::string name = escaped(copy.path, terminal);
            std::cout << (name == copy.path ? "" : "\\") << sum << "  " << name << '\n';
        }
    }
}

std::chrono::milliseconds status_line::period() const {
    return terminal_ ? 100ms : 2s;
}

void status_line::show(const counters& progress) {
    const std::string hashed = in_units(progress.bytes_hashed);
    const std::string line = counted(progress.files_found, "file") + " found, " + hashed + " of " +
                             in_units(progress.bytes_to_hash) + " hashed";
    std::cerr << (terminal_ ? '\r' + line + "\x1b[K" : line + '\n');
    drawn_ = terminal_;
}

void status_line::report(const problem& skipped) {
    clear();
    ++problems_;
    std::cerr << "samefiles: skipped " + escaped(skipped.path, true) + ": " +
                     skipped.error.message() + '\n';
}

void status_line::clear() {
    if (drawn_) std::cerr << "\r\x1b[K";
    drawn_ = false;
}

void status_line::summarise(const counters& progress, std::span<const group> groups) const {
    std::uint64_t files = 0;
    std::uint64_t wasted = 0;
    for (const group& same : groups) {
        files += same.files.size();
        wasted += same.wasted_bytes;
    }
    std::cerr << counted(progress.files_found, "file") << " found, " << files << " of them in "
              << counted(groups.size(), "group") << " of duplicates; " << in_units(wasted)
              << " wasted";
    if (problems_ > 0) std::cerr << "; " << problems_ << " skipped";
    std::cerr << '\n';
}

} // namespace samefiles
