#include "vetting.hpp"

#include <gort/redis/client.hpp>

#include <algorithm>
#include <array>
#include <string>

namespace gort::redis::detail {
namespace {

struct special_command {
    std::string_view name;
    conduct kind;
    /// If not empty, the rule holds only when this word follows.
    std::string_view word = {}; // NOLINT(readability-redundant-member-init): may be left out
};

constexpr auto special_commands = std::to_array<special_command>({
    {"blmove", conduct::blocks},
    {"blmpop", conduct::blocks},
    {"blpop", conduct::blocks},
    {"brpop", conduct::blocks},
    {"brpoplpush", conduct::blocks},
    {"bzmpop", conduct::blocks},
    {"bzpopmax", conduct::blocks},
    {"bzpopmin", conduct::blocks},
    {"xread", conduct::blocks, "block"},
    {"xreadgroup", conduct::blocks, "block"},
    {"wait", conduct::awaits_earlier},
    {"waitaof", conduct::awaits_earlier},
    {"auth", conduct::keeps_state},
    {"client", conduct::keeps_state, "tracking"},
    {"discard", conduct::keeps_state},
    {"exec", conduct::keeps_state},
    {"multi", conduct::keeps_state},
    {"quit", conduct::keeps_state},
    {"reset", conduct::keeps_state},
    {"select", conduct::keeps_state},
    {"unwatch", conduct::keeps_state},
    {"watch", conduct::keeps_state},
    {"client", conduct::breaks_order, "reply"},
    {"hello", conduct::breaks_order},
    {"monitor", conduct::breaks_order},
    {"psubscribe", conduct::breaks_order},
    {"psync", conduct::breaks_order},
    {"punsubscribe", conduct::breaks_order},
    {"replconf", conduct::breaks_order},
    {"script", conduct::breaks_order, "debug"},
    {"ssubscribe", conduct::breaks_order},
    {"subscribe", conduct::breaks_order},
    {"sunsubscribe", conduct::breaks_order},
    {"sync", conduct::breaks_order},
    {"unsubscribe", conduct::breaks_order},
});

constexpr std::size_t shortest_special =
    std::ranges::min(special_commands, {}, [](const auto& one) {
        return one.name.size();
    }).name.size();

// Empty words have no size, but their framing has.
constexpr std::size_t max_words = std::size_t{1} << 24;

bool spells(const argument& word, std::string_view lower_case) {
    return std::ranges::equal(word.bytes(), lower_case,
                              [](char given, char letter) { return (given | 0x20) == letter; });
}

bool applies(const special_command& rule, command words) {
    if (!spells(words[0], rule.name)) return false;
    if (rule.word.empty()) return true;
    // BLOCK is an option, and a key of that name only costs a connection. The rest are subcommands.
    const command rest = words.subspan(1);
    const command places = rule.kind == conduct::blocks || rest.empty() ? rest : rest.first(1);
    return std::ranges::any_of(places, [&](const argument& one) { return spells(one, rule.word); });
}

std::unexpected<error> invalid(std::string why) {
    return std::unexpected(error(errc::invalid_command, std::move(why)));
}

} // namespace

result<conduct> vet(command words) {
    if (words.empty()) return invalid("it has no words");
    if (words.size() > max_words) return invalid("it has more than 16,777,216 words");
    std::size_t size = 0;
    for (const argument& word : words) size += word.bytes().size();
    if (size > max_command_size) return invalid("it is larger than 512 MiB");

    if (words[0].bytes().size() < shortest_special) return conduct::plain;
    for (const special_command& rule : special_commands) {
        if (!applies(rule, words)) continue;
        if (rule.kind != conduct::breaks_order) return rule.kind;
        return invalid(std::string(words[0].bytes()) +
                       " is not supported: it changes how the connection replies");
    }
    return conduct::plain;
}

error needs_session(command words, conduct kind) {
    const char* why =
        kind == conduct::keeps_state
            ? " would affect all who share the connection; use transact() or session()"
            : " is about its own connection's writes; use a pipeline or session()";
    return error(errc::invalid_command, std::string(words[0].bytes()) + why);
}

} // namespace gort::redis::detail
