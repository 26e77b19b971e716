#include "report.hpp"

#include <gort/curl.hpp>

#include <ostream>

namespace crawler {
namespace {

/// A page's text must not drive the terminal.
std::string printable(std::string_view text) {
    std::string shown;
    for (const char& each : text) {
        const std::string_view one(&each, 1);
        shown += each >= ' ' && each <= '~' ? std::string(one) : gort::curl::escape(one);
    }
    return shown;
}

/// What someone who followed the link would meet. Empty if nothing is known to be wrong.
std::string verdict_on(const resource& link, const survey& known) {
    if (!link.redirect) return link.problem;
    const url* target = &*link.redirect;
    for (int redirects = 1; redirects <= max_redirects; ++redirects) {
        const auto next = known.resources.find(target->text);
        if (next == known.resources.end()) return {};
        const resource& step = next->second;
        if (!step.problem.empty()) return step.problem + ", at " + next->first;
        if (!step.redirect) return {};
        target = &*step.redirect;
    }
    return "too many redirects";
}

} // namespace

std::size_t report_broken(std::ostream& out, const survey& known) {
    std::size_t broken = 0;
    for (const auto& [text, link] : known.resources) {
        if (link.referrer_count == 0 && !link.is_start) continue; // only a step of a redirect
        const std::string verdict = verdict_on(link, known);
        if (verdict.empty()) continue;
        ++broken;
        out << printable(text) << ": " << printable(verdict) << '\n';
        for (const std::string& page : link.referrers) out << "    on " << printable(page) << '\n';
        if (const std::size_t others = link.referrer_count - link.referrers.size())
            out << "    and on " << others << " more\n";
    }
    return broken;
}

} // namespace crawler
