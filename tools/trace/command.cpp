#include "command.hpp"

#include "options.hpp"
#include "output/text.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>

namespace gort::trace_tool {
namespace {

/// On a terminal it rewrites one line, and elsewhere it adds a line for each quarter.
class progress_meter {
public:
    progress_meter(const surroundings& around, bool is_shown)
        : around_(around), is_shown_(is_shown) {}
    progress_meter(const progress_meter&) = delete;
    progress_meter& operator=(const progress_meter&) = delete;
    ~progress_meter() { clear(); }

    progress_report begin_step(const char* step) {
        clear();
        if (!is_shown_ || step == nullptr) return {};
        return [this, step, last = -1](double done) mutable {
            const int stride = around_.errors_go_to_terminal ? 1 : 25;
            const int percent = static_cast<int>(done * 100) / stride * stride;
            if (std::exchange(last, percent) == percent) return;
            has_line_ = around_.errors_go_to_terminal;
            around_.errors << (has_line_ ? "\r" : "") << "gort-trace: " << step << ' ' << percent
                           << (has_line_ ? "%" : "%\n") << std::flush;
        };
    }

private:
    void clear() {
        if (std::exchange(has_line_, false)) around_.errors << "\r\x1b[K" << std::flush;
    }

    const surroundings& around_;
    bool is_shown_;
    bool has_line_ = false;
};

/// Stops at the first write that fails, and leaves no half-written file.
void write_output(const std::string& path, std::ostream& standard,
                  const std::function<void(std::ostream&)>& write) {
    std::ofstream file;
    if (path != "-") file.open(path, std::ios::binary);
    if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    const auto discard = [&] {
        std::error_code ignored;
        if (path != "-" && is_regular_file(std::filesystem::symlink_status(path, ignored))) {
            std::filesystem::remove(path, ignored);
        }
    };
    try {
        std::ostream out(path != "-" ? file.rdbuf() : standard.rdbuf());
        out.exceptions(std::ios::badbit);
        write(out);
        out.flush();
        file.exceptions(std::ios::failbit);
        if (file.is_open()) file.close();
    } catch (const std::ios::failure&) {
        const int cause = errno;
        discard();
        throw std::system_error(cause, std::generic_category(),
                                "cannot write " + (path != "-" ? path : "the output"));
    } catch (...) {
        discard();
        throw;
    }
}

window window_for(const options& chosen, const trace_file& trace) {
    if (chosen.from > trace.duration) {
        throw std::runtime_error("--from is past the end of the trace, which is at " +
                                 moment_text(trace.duration));
    }
    return {chosen.from, std::min(chosen.to.value_or(trace.duration), trace.duration)};
}

void act(const options& chosen, const surroundings& around) {
    if (chosen.chosen == action::view && around.page_template.empty()) {
        throw std::runtime_error("this gort-trace was built without the viewer, which needs Node; "
                                 "configure with -DGORT_BUILD_VIEWER=ON, or use export");
    }
    std::error_code unknown;
    if (chosen.output != "-" && std::filesystem::equivalent(chosen.input, chosen.output, unknown)) {
        throw bad_usage("the output would overwrite the trace");
    }
    const bool is_large = std::filesystem::file_size(chosen.input, unknown) >= around.large_file;
    const bool streams_to_terminal =
        chosen.chosen == action::edges && chosen.output == "-" && around.out_goes_to_terminal;
    progress_meter meter(around, is_large && !chosen.quiet && !streams_to_terminal);

    const trace_file trace(chosen.input, meter.begin_step("checking"));
    const excerpt part{trace, window_for(chosen, trace),
                       [&](const char* step) { return meter.begin_step(step); }};
    meter.begin_step(nullptr);
    if (chosen.chosen != action::summary) { // which has them in its text
        for (const std::string& warning : warnings_about(part)) {
            around.errors << "gort-trace: warning: " << warning << '\n';
        }
    }
    const std::string data = chosen.chosen == action::view ? page_data(part, chosen.page) : "";
    write_output(chosen.output, around.out, [&](std::ostream& out) {
        if (chosen.chosen == action::view) write_page(out, around.page_template, data);
        if (chosen.chosen == action::summary) write_summary(out, part, chosen.top);
        if (chosen.chosen == action::perfetto) write_perfetto(out, part);
        if (chosen.chosen == action::edges) write_edges(out, part);
    });
}

} // namespace

int run_command(const std::vector<std::string>& words, const surroundings& around) {
    try {
        const options chosen = parse_options(words);
        if (chosen.chosen == action::help) {
            around.out << usage;
        } else if (chosen.chosen == action::version) {
            around.out << "gort-trace " GORT_TRACE_RELEASE ", for traces up to format version "
                       << trace_format::version << '\n';
        } else {
            act(chosen, around);
        }
        return 0;
    } catch (const bad_usage& error) {
        around.errors << "gort-trace: " << printable(error.what()) << "; see gort-trace --help\n";
        return 2;
    } catch (const std::bad_alloc&) {
        around.errors << "gort-trace: out of memory; choose a window with --from and --to\n";
    } catch (const std::exception& error) {
        around.errors << "gort-trace: " << printable(error.what()) << '\n';
    }
    return 1;
}

} // namespace gort::trace_tool
