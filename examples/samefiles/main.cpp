// Finds the files with the same contents under a directory. pipeline.hpp shows how.
#include "pipeline.hpp"
#include "report.hpp"

#include <gort/gort.hpp>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string_view>

namespace samefiles {
namespace {

constexpr std::string_view usage = R"(usage: samefiles [--] DIRECTORY

Lists the groups of regular files under DIRECTORY that have the same contents, the
most wasteful first, in the format of sha256sum. Symbolic links under DIRECTORY are
not followed. Hard links are listed, but waste nothing.

Ctrl-C or SIGTERM ends the search, and lists what has been found so far.

Exit status: 0 if all was read, 1 if something was skipped, 2 on failure, and 128
plus the signal's number if the search was cut short.
)";

using files_by_digest = std::map<digest, std::vector<file>>;

files_by_digest collect(const search& running, status_line& status) {
    files_by_digest files;
    const gort::ticker redraw(status.period());
    for (bool more = true; more;) {
        const auto add = [&](std::optional<hashed_file> next) {
            more = next.has_value();
            if (next) files[next->sum].push_back(std::move(next->source));
        };
        const auto skip = [&](const std::optional<problem>& next) {
            if (next) status.report(*next);
        };
        gort::select(gort::on_recv(running.hashed, add), gort::on_recv(running.problems, skip),
                     gort::on_recv(redraw.channel(), [&] { status.show(running.progress); }));
    }
    status.clear();
    return files;
}

/// The order does not depend on which file was hashed first.
std::vector<group> duplicates_among(files_by_digest files) {
    std::vector<group> groups;
    for (auto& [sum, same] : files) {
        if (same.size() < 2) continue;
        std::ranges::sort(same, {}, &file::path);
        std::set<decltype(file::inode)> inodes;
        for (const file& copy : same) inodes.insert(copy.inode);
        const std::uint64_t wasted = (inodes.size() - 1) * same.front().size;
        groups.push_back({sum, std::move(same), wasted});
    }
    std::ranges::sort(groups, [](const group& a, const group& b) {
        return a.wasted_bytes != b.wasted_bytes ? a.wasted_bytes > b.wasted_bytes : a.sum < b.sum;
    });
    return groups;
}

/// Reports the signal that ended `wanted`. Zero if none did.
int signal_behind(const gort::context& wanted) {
    try {
        wanted.throw_if_done();
    } catch (const gort::signal_error& error) {
        std::cerr << "samefiles: " << error.what() << ", so the list may be incomplete\n";
        return error.number();
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): a plain cancellation
    }
    return 0;
}

int list_duplicates(const std::string& root) {
    std::error_code error;
    const std::filesystem::directory_iterator readable(root, error);
    if (error) throw std::system_error(error, "cannot read the directory '" + root + "'");

    status_line status;
    const gort::cancel_scope wanted = gort::with_signals({}, {SIGINT, SIGTERM});
    search running;
    files_by_digest files = gort::with_tasks(wanted, [&](gort::task_group& tasks) {
        start_search(tasks, root, running);
        return collect(running, status);
    });
    wanted.cancel(); // from here on, the signals have their usual effect

    const std::vector<group> groups = duplicates_among(std::move(files));
    print_groups(groups);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    status.summarise(running.progress, groups);
    if (const int signal = signal_behind(wanted)) return 128 + signal;
    return status.problems() == 0 ? 0 : 1;
}

int run_command(const std::vector<std::string>& arguments) {
    if (arguments.size() == 2 && arguments[0] == "--") return list_duplicates(arguments[1]);
    if (arguments.size() == 1 && !arguments[0].starts_with('-')) {
        return list_duplicates(arguments[0]);
    }
    const bool asked = arguments.size() == 1 && (arguments[0] == "--help" || arguments[0] == "-h");
    (asked ? std::cout : std::cerr) << usage;
    return asked ? 0 : 2;
}

} // namespace
} // namespace samefiles

int main(int argc, char** argv) {
    try {
        return samefiles::run_command({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::cerr << "samefiles: " << error.what() << '\n';
        return 2;
    }
}
