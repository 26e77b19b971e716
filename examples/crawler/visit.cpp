#include "visit.hpp"

#include "html.hpp"

namespace crawler {
namespace {

constexpr std::size_t max_page_mebibytes = 16;
/// Each link may repeat the base, so a small page can stand for a great deal of text.
constexpr std::size_t max_links_mebibytes = 64;
constexpr std::size_t shown_of_long_link = 100;

std::string describe(const gort::curl::error& failure) {
    return failure == gort::errc::deadline_exceeded ? "timed out" : failure.code().message();
}

std::expected<std::string, std::string> read_page(const gort::context& ctx,
                                                  gort::curl::stream& reply) {
    for (std::string page; page.size() <= max_page_mebibytes << 20;) {
        const auto piece = reply.read(ctx);
        if (!piece) return std::unexpected(describe(piece.error()));
        if (piece->empty()) return page;
        page += *piece;
    }
    return std::unexpected("a page of more than " + std::to_string(max_page_mebibytes) + " MiB");
}

/// Returns what is wrong with the page, if anything is.
std::string note_links(const gort::context& ctx, const page_links& page, finding& found) {
    std::string base = found.asked.target.text;
    if (page.base) {
        const auto stated = resolve(base, *page.base);
        if (!stated && stated.error() == url_too_long) return "a bad <base>: " + stated.error();
        if (stated) base = stated->text;
    }
    if (page.links.size() * base.size() > max_links_mebibytes << 20)
        return "links of more than " + std::to_string(max_links_mebibytes) + " MiB in all";
    for (const std::string& link : page.links) {
        if (ctx.err()) return "timed out"; // after Ctrl-C, nobody reads this
        if (!is_web_link(link)) continue;
        if (const auto target = resolve(base, link)) {
            found.links.emplace(target->text, *target);
        } else {
            found.malformed_links.emplace(
                link.size() > longest_url ? link.substr(0, shown_of_long_link) + "..." : link,
                "malformed: " + target.error());
        }
    }
    return {};
}

void note_redirect(std::string_view location, finding& found) {
    if (!is_web_link(location)) return;
    if (auto target = resolve(found.asked.target.text, location)) {
        found.redirect = *std::move(target);
    } else {
        found.problem = "a malformed redirect: " + target.error();
    }
}

} // namespace

// Many servers answer HEAD wrongly. A GET that is dropped after its headers costs little more.
finding visit(const gort::context& ctx, const gort::curl::client& web, errand asked) {
    finding found;
    found.asked = std::move(asked);
    auto reply = web.open(ctx, {.url = found.asked.target.text, .max_redirects = 0});
    if (!reply) {
        found.problem = describe(reply.error());
        return found;
    }
    const gort::curl::response_head& head = reply->head();
    const std::string type(head.find("Content-Type").value_or(""));
    if (const auto location = head.find("Location"); location && head.status / 100 == 3) {
        note_redirect(*location, found);
    } else if (!head.ok()) {
        found.problem = "status " + std::to_string(head.status);
    } else if (found.asked.is_internal && is_html(type)) {
        if (const auto page = read_page(ctx, *reply)) {
            found.problem = note_links(ctx, links_in(*page, type), found);
        } else {
            found.problem = page.error();
        }
    }
    return found;
}

} // namespace crawler
