#include "crawl.hpp"

#include "schedule.hpp"
#include "visit.hpp"

#include <gort/select.hpp>
#include <gort/task_group.hpp>

#include <set>

namespace crawler {
namespace {

constexpr std::size_t referrers_kept = 5;

class walk {
public:
    explicit walk(const settings& chosen)
        : chosen_(chosen), web_({.timeout = chosen.timeout,
                                 .connect_timeout = chosen.timeout,
                                 .user_agent = "gort-crawler"}),
          waiting_(chosen.spacing) {
        discover({.target = chosen.start, .is_start = true})->is_start = true;
    }

    void run(gort::task_group& visits) {
        const gort::context& ctx = visits.context();
        while (!ctx.err() && (running_ > 0 || !waiting_.empty())) {
            start_due(visits);
            const bool has_room = running_ < chosen_.concurrency;
            std::optional<finding> found;
            gort::select(
                gort::on_recv(findings_, found), gort::on_done(ctx),
                gort::on_deadline(has_room ? waiting_.next_due() : gort::clock::time_point::max()));
            // A request that was interrupted says nothing about its link.
            if (found && !ctx.err()) {
                --running_;
                record(*found);
            }
        }
    }

    survey known;

private:
    void start_due(gort::task_group& visits) {
        for (; running_ < chosen_.concurrency; ++running_) {
            std::optional<errand> next = waiting_.take_due();
            if (!next) return;
            visits.go([this, asked = *std::move(next)](const gort::context& ctx) {
                const gort::cancel_scope limited = gort::with_timeout(ctx, chosen_.timeout);
                static_cast<void>(findings_.send(ctx, visit(limited, web_, asked)));
            });
        }
    }

    void record(const finding& found) {
        const errand& asked = found.asked;
        resource& own = known.resources.at(asked.target.text);
        own.is_checked = true;
        own.problem = found.problem;
        own.redirect = found.redirect;
        follow(own, asked.is_start);
        for (const auto& [text, target] : found.links) {
            if (resource* linked = discover({.target = target})) refer(*linked, asked.target);
        }
        for (const auto& [text, problem] : found.malformed_links) {
            if (!has_room_for(text)) continue;
            resource& linked = known.resources[text];
            linked.is_checked = true;
            linked.problem = problem;
            refer(linked, asked.target);
        }
    }

    void follow(const resource& from, bool is_start) {
        if (from.redirect && from.distance < max_redirects)
            discover({.target = *from.redirect, .is_start = is_start}, from.distance + 1);
    }

    /// Null if it is not to be checked.
    resource* discover(errand next, int distance = 0) {
        // The site is wherever the start URL leads, as from http to https.
        if (next.is_start) origins_.insert(next.target.origin);
        next.is_internal = origins_.contains(next.target.origin);
        if (!next.is_internal && !chosen_.checks_external) return nullptr;
        if (!has_room_for(next.target.text)) return nullptr;
        const auto [entry, is_new] = known.resources.try_emplace(next.target.text);
        resource& own = entry->second;
        if (is_new) {
            own.distance = distance;
            waiting_.add(std::move(next));
        } else if (distance < own.distance) { // a chain that was given up on now reaches further
            own.distance = distance;
            follow(own, false);
        }
        return &own;
    }

    bool has_room_for(const std::string& text) {
        if (known.resources.size() < chosen_.max_urls || known.resources.contains(text))
            return true;
        known.reached_limit = true;
        return false;
    }

    static void refer(resource& linked, const url& page) {
        if (++linked.referrer_count <= referrers_kept) linked.referrers.push_back(page.text);
    }

    const settings& chosen_;
    const gort::curl::client web_;
    const gort::chan<finding> findings_;
    schedule waiting_;
    std::set<std::string> origins_;
    std::size_t running_ = 0;
};

} // namespace

survey crawl(const gort::context& ctx, const settings& chosen) {
    walk site(chosen);
    gort::with_tasks(ctx, [&](gort::task_group& visits) { site.run(visits); });
    return std::move(site.known);
}

} // namespace crawler
