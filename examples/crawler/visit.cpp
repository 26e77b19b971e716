#include "visit.hpp"

#include "html.hpp"

namespace crawler {
namespace {

constexpr std::size_t max_page_mebibytes = 16;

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

void note_links(const page_links& page, finding& found) {
    std::string base = found.asked.target.text;
    if (page.base) {
        if (const auto stated = resolve(base, *page.base)) base = stated->text;
    }
    for (const std::string& link : page.links) {
        if (!is_web_link(link)) continue;
        if (const auto target = resolve(base, link)) {
            found.links.emplace(target->text, *target);
        } else {
            found.malformed_links.emplace(link, "malformed: " + target.error());
        }
    }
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
            note_links(links_in(*page, type), found);
        } else {
            found.problem = page.error();
        }
    }
    return found;
}

} // namespace crawler
