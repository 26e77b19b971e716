#include <gort/redis/queue.hpp>

#include "answers.hpp"
#include "check_time.hpp"
#include "scripts.hpp"
#include "stream.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace gort::redis {

using detail::field_of;
using detail::group_name;
using detail::interpret;
using detail::success_of;

queue::queue(client redis, std::string name, queue_options settings)
    : redis_(std::move(redis)), name_(std::move(name)), dead_name_(name_ + ":dead"),
      settings_(settings) {
    if (name_.empty()) throw std::invalid_argument("gort::redis: a queue needs a name");
    // Redis ends a blocked read up to 100 ms late, and renewals wait for that.
    detail::check_time("lease", settings.lease, std::chrono::milliseconds(300));
    detail::check_time("retry_delay", settings.retry_delay, {});
    if (settings.max_deliveries < 1) {
        throw std::invalid_argument("gort::redis: max_deliveries must be at least 1");
    }
}

result<std::string> queue::push(const context& ctx, const argument& body) const {
    return interpret<std::string>(redis_.call(ctx, {"XADD", name_, "*", "body", body}),
                                  [](const reply& id) { return id.text(); });
}

result<std::vector<std::string>> queue::push_all(const context& ctx,
                                                 std::span<const std::string> bodies) const {
    pipeline additions;
    for (const std::string& body : bodies) additions.add({"XADD", name_, "*", "body", body});
    const auto added = redis_.transact(ctx, additions);
    if (const auto all = success_of(added); !all) return std::unexpected(all.error());
    return interpret<std::vector<std::string>>(added, [](const std::vector<reply>& replies) {
        std::vector<std::string> ids;
        ids.reserve(replies.size());
        for (const reply& id : replies) ids.push_back(id.text());
        return ids;
    });
}

result<queue_counts> queue::counts(const context& ctx) const {
    return interpret<queue_counts>(
        redis_.call(ctx, {"EVAL", detail::scripts::counts, 2, name_, dead_name_, group_name}),
        [](const reply& numbers) {
            const std::int64_t pending = numbers[1].integer();
            return queue_counts{std::max<std::int64_t>(numbers[0].integer() - pending, 0), pending,
                                numbers[2].integer()};
        });
}

result<std::vector<dead_letter>> queue::dead_letters(const context& ctx, std::size_t limit,
                                                     std::string_view after) const {
    if (limit == 0) return {};
    const std::string start = std::string("(").append(after);
    const std::size_t count = std::min<std::size_t>(limit, INT64_MAX);
    return interpret<std::vector<dead_letter>>(
        redis_.call(ctx, {"XRANGE", dead_name_, start, "+", "COUNT", count}),
        [](const reply& entries) {
            std::vector<dead_letter> letters;
            for (const reply& entry : entries.elements()) {
                const auto field = [&](std::string_view name) {
                    const std::string* value = field_of(entry, name);
                    return value != nullptr ? *value : std::string();
                };
                letters.push_back({entry[0].text(), field("id"), field("body"), field("reason")});
                const std::string number = field("deliveries");
                std::from_chars(number.data(), number.data() + number.size(),
                                letters.back().deliveries);
            }
            return letters;
        });
}

result<bool> queue::revive(const context& ctx, std::string_view id) const {
    return interpret<bool>(
        redis_.call(ctx, {"EVAL", detail::scripts::revive, 2, name_, dead_name_, id}),
        [](const reply& moved) { return moved.integer() == 1; });
}

} // namespace gort::redis
