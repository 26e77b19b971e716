#include "stream.hpp"

#include "dialer.hpp"
#include "scripts.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace gort::redis {
namespace {

constexpr std::string_view group_name = "workers";

/// The first field of that name in a stream's entry, or null.
const std::string* field_of(const reply& entry, std::string_view name) {
    const std::vector<reply>& fields = entry[1].elements();
    for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
        if (fields[i].text() == name) return &fields[i + 1].text();
    }
    return nullptr;
}

/// What `read` makes of the answer, unless that is a failure or has another shape than it expects.
template <class T, class Answer, class Read>
result<T> interpret(const result<Answer>& answer, Read read) {
    if (!answer) return std::unexpected(answer.error());
    try {
        return read(*answer);
    } catch (const std::logic_error& mismatch) {
        return std::unexpected(error(errc::unexpected_reply, mismatch.what()));
    }
}

result<void> success_of(const result<reply>& answer) {
    if (!answer) return std::unexpected(answer.error());
    return {};
}

result<void> success_of(const result<std::vector<reply>>& answers) {
    if (!answers) return std::unexpected(answers.error());
    const auto refused = std::ranges::find_if(*answers, &reply::is_error);
    if (refused != answers->end()) return std::unexpected(error(errc::rejected, refused->text()));
    return {};
}

} // namespace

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

namespace detail {

stream_member stream_member::apart() const {
    return {queue(queue_.redis().session(), queue_.name(), settings()), name_};
}

result<reply> stream_member::evaluate(const context& ctx, const char* script,
                                      std::initializer_list<argument> leading,
                                      std::span<const receipt> receipts) const {
    const std::string source = std::string(scripts::member_prelude) + script;
    std::vector<argument> words{"EVAL",
                                source,
                                2,
                                queue_.name(),
                                queue_.dead_letter_name(),
                                group_name,
                                name_,
                                settings().max_deliveries};
    for (const argument& word : leading) words.push_back(word);
    for (const receipt& each : receipts) {
        words.emplace_back(each.id);
        words.emplace_back(each.deliveries);
    }
    return queue_.redis().call(ctx, words);
}

// An entry that another program added without a body is no message, so it goes to the dead letters.
std::vector<delivery> stream_member::with_bodies(const context& ctx, const reply& entries) const {
    std::vector<delivery> messages;
    std::vector<receipt> malformed;
    for (const reply& entry : entries.elements()) {
        const bool claimed = entry.elements().size() > 2;
        receipt which{entry[0].text(), claimed ? static_cast<int>(entry[2].integer()) : 1};
        if (const std::string* body = field_of(entry, "body")) {
            messages.push_back({std::move(which), *body, claimed && entry[3].integer() != 0});
        } else {
            malformed.push_back(std::move(which));
        }
    }
    // If this fails their leases run out, and they come here again.
    std::ignore = fail(ctx, malformed, "it has no field named body", true);
    return messages;
}

result<std::vector<delivery>> stream_member::read(const context& ctx, int room,
                                                  std::chrono::milliseconds patience) const {
    const client& redis = queue_.redis();
    const auto streams =
        redis.call(ctx, {"XREADGROUP", "GROUP", group_name, name_, "COUNT", room, "BLOCK",
                         patience.count(), "STREAMS", queue_.name(), ">"});
    const auto failed_with = [](const result<reply>& answer, std::string_view word) {
        return !answer && answer.error().detail().starts_with(word);
    };
    // The queue is new, or has been deleted.
    if (failed_with(streams, "NOGROUP") || failed_with(streams, "UNBLOCKED")) {
        const auto made =
            redis.call(ctx, {"EVAL", scripts::create_group, 1, queue_.name(), group_name});
        if (made || failed_with(made, "BUSYGROUP")) return {};
        return std::unexpected(made.error());
    }
    return interpret<std::vector<delivery>>(streams, [&](const reply& found) {
        return found.is_nil() ? std::vector<delivery>() : with_bodies(ctx, found[0][1]);
    });
}

result<claims> stream_member::claim(const context& ctx, int room, bool wants_suspect) const {
    return interpret<claims>(evaluate(ctx, scripts::claim,
                                      {settings().lease.count(), settings().retry_delay.count(),
                                       room, wants_suspect ? 1 : 0}),
                             [&](const reply& answer) {
                                 claims made{with_bodies(ctx, answer[0]), {}};
                                 if (!answer[1].is_nil()) {
                                     made.burials =
                                         std::unexpected(error(errc::rejected, answer[1].text()));
                                 }
                                 return made;
                             });
}

result<void> stream_member::renew(const context& ctx, std::span<const receipt> held) const {
    if (held.empty()) return {};
    return success_of(evaluate(ctx, scripts::renew, {}, held));
}

// No transaction, which a Redis that is out of memory would refuse just when this would help. If
// only the deletion arrives, the next claim of the message drops it from the pending list.
result<void> stream_member::acknowledge(const context& ctx, std::span<const receipt> done) const {
    pipeline removal;
    for (const receipt& each : done) {
        removal.add({"XDEL", queue_.name(), each.id});
        removal.add({"XACK", queue_.name(), group_name, each.id});
    }
    return success_of(queue_.redis().run(ctx, removal));
}

result<void> stream_member::fail(const context& ctx, std::span<const receipt> failed,
                                 std::string_view reason, bool for_good) const {
    if (failed.empty()) return {};
    return success_of(evaluate(ctx, scripts::fail, {reason, for_good ? 1 : 0}, failed));
}

result<void> stream_member::give_back(const context& ctx, std::span<const receipt> kept) const {
    return success_of(evaluate(ctx, scripts::give_back, {}, kept));
}

} // namespace detail
} // namespace gort::redis
