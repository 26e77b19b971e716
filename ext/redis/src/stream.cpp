#include "stream.hpp"

#include "answers.hpp"
#include "scripts.hpp"

#include <tuple>

namespace gort::redis::detail {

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

} // namespace gort::redis::detail
