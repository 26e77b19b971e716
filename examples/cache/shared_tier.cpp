#include "shared_tier.hpp"

#include <zlib.h>

#include <charconv>
#include <cmath>
#include <iostream>
#include <random>

namespace cache {
namespace {

namespace redis = gort::redis;
using std::chrono::milliseconds;

constexpr std::size_t compress_from = 1 << 10;
/// Redis does one thing at a time, so it is never given more than this in one command.
constexpr std::size_t part_size = 128 << 10;
/// Larger items are not shared.
constexpr std::size_t max_item_size = 64 << 20;

// Gives the record and its time left, or else whether the lock was taken.
constexpr const char* find_or_lock_script = R"(
local left = redis.call('PTTL', KEYS[1])
if left > tonumber(ARGV[1]) then return {redis.call('GET', KEYS[1]), left} end
return redis.call('SET', KEYS[2], ARGV[2], 'NX', 'PX', ARGV[3]) and 1 or 0
)";

constexpr const char* store_script = R"(
if redis.call('GET', KEYS[2]) ~= ARGV[1] then return end
redis.call('DEL', KEYS[2])
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
)";

constexpr const char* keep_lock_script = R"(
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
)";

constexpr const char* remove_if_script = R"(
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
)";

constexpr const char* note_hot_script = R"(
local now = redis.call('TIME')[1]
for i = 2, #ARGV do redis.call('ZADD', KEYS[1], now, ARGV[i]) end
redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -1 - ARGV[1])
)";

std::string random_stem() {
    std::random_device entropy;
    return std::to_string(std::uniform_int_distribution<std::uint64_t>()(entropy)) + '.';
}

std::string deflated(const std::string& plain) {
    uLongf size = compressBound(plain.size());
    std::string packed(size, '\0');
    if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                  reinterpret_cast<const Bytef*>(plain.data()), plain.size(),
                  Z_BEST_SPEED) != Z_OK) {
        throw std::bad_alloc();
    }
    packed.resize(size);
    return packed;
}

std::optional<item> inflated(std::string_view packed, std::size_t size) {
    auto plain = std::make_shared<std::string>(size, '\0');
    uLongf made = size;
    const int status = uncompress(reinterpret_cast<Bytef*>(plain->data()), &made,
                                  reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    if (status != Z_OK || made != size) return std::nullopt;
    return plain;
}

/// Takes a number and a space off the front. Zero if they are not there.
std::size_t take_number(std::string_view& text) {
    std::size_t number = 0;
    const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
    if (end == text.end() || *end != ' ') return 0;
    text = {end + 1, text.end()};
    return number;
}

double figure_in(const std::string& info, const std::string& name) {
    const std::size_t found = info.find('\n' + name + ':');
    return found == std::string::npos ? NAN : std::strtod(&info[found + name.size() + 2], nullptr);
}

} // namespace

shared_tier::shared_tier(shared_settings settings, gort::prometheus::registry& metrics)
    : settings_(std::move(settings)), redis_(settings_.redis), token_stem_(random_stem()),
      errors_(metrics.add_counter("cache_redis_errors_total", "Commands that failed.")),
      up_metric_(metrics.compute_gauge("cache_redis_up", "Whether Redis is in use.",
                                       [this] { return up_ ? 1.0 : 0.0; })),
      figures_{
          {"used_memory", metrics.add_gauge("cache_redis_memory_used_bytes", "Redis's memory.")},
          {"maxmemory", metrics.add_gauge("cache_redis_memory_max_bytes", "Its limit, or zero.")},
          {"blocked_clients", metrics.add_gauge("cache_redis_blocked_clients",
                                                "Redis's clients that wait in a command.")},
          {"connected_clients",
           metrics.add_gauge("cache_redis_connected_clients", "All of Redis's clients.")}} {}

std::string shared_tier::key(const char* kind, item_id id) const {
    return settings_.prefix + kind + std::to_string(id);
}

std::string shared_tier::part_key(std::string_view token, std::size_t index) const {
    return (settings_.prefix + "part:").append(token) + ':' + std::to_string(index);
}

std::optional<redis::reply> shared_tier::ask(redis::command words) {
    if (!up_) return std::nullopt;
    const gort::cancel_scope limited = gort::with_timeout({}, settings_.timeout);
    redis::result<redis::reply> answer = redis_.call(limited, words);
    if (answer) return *std::move(answer);
    note_failure(answer.error());
    return std::nullopt;
}

void shared_tier::note_failure(const redis::error& failure) {
    errors_.add();
    if (failure == redis::errc::rejected) return; // it is there, and may well take the next command
    if (up_.exchange(false)) std::cerr << "doing without Redis: " + failure.message() + '\n';
}

void shared_tier::probe() {
    const gort::cancel_scope limited = gort::with_timeout({}, settings_.timeout);
    const auto info = redis_.call(limited, {"INFO"});
    for (const auto& [name, gauge] : figures_)
        gauge.set(info ? figure_in(info->text(), name) : NAN);
    if (!info) note_failure(info.error());
    const bool answers = info || info.error() == redis::errc::rejected;
    if (answers && !up_.exchange(true)) std::cerr << "Redis is back\n";
}

sighting shared_tier::find_or_lock(item_id id, milliseconds margin) {
    sighting seen;
    seen.token = token_stem_ + std::to_string(++tokens_);
    const auto answer = ask({"EVAL", find_or_lock_script, 2, key("item:", id), key("lock:", id),
                             margin.count(), seen.token, settings_.lock_time.count()});
    if (!answer) return seen;
    if (answer->kind() == redis::reply_kind::integer) {
        seen.what =
            answer->integer() == 1 ? sighting::kind::ours_to_load : sighting::kind::being_loaded;
    } else if (std::optional<item> value = unpack((*answer)[0].text())) {
        seen.what = sighting::kind::found;
        seen.value = *std::move(value);
        seen.time_left = milliseconds((*answer)[1].integer());
    } else {
        // A part has been evicted, or the record is damaged. The next look will find none.
        remove_if(key("item:", id), (*answer)[0].text());
        seen.what = sighting::kind::being_loaded;
    }
    return seen;
}

void shared_tier::store(item_id id, const item& value, milliseconds lifetime,
                        const std::string& token) {
    if (const auto record = pack(value, token, lifetime)) {
        ask({"EVAL", store_script, 2, key("item:", id), key("lock:", id), token, *record,
             lifetime.count()});
    } else {
        unlock(id, token);
    }
}

void shared_tier::keep_lock(item_id id, const std::string& token) {
    ask({"EVAL", keep_lock_script, 1, key("lock:", id), token, settings_.lock_time.count()});
}

void shared_tier::remove_if(const std::string& name, std::string_view expected) {
    ask({"EVAL", remove_if_script, 1, name, expected});
}

// Parts go first and expire last, so a record does not name one that is missing.
std::optional<std::string> shared_tier::pack(const item& value, const std::string& token,
                                             milliseconds lifetime) {
    if (!value) return "-";
    if (value->size() < compress_from) return '=' + *value;
    if (value->size() > max_item_size) return std::nullopt;
    const std::string size = std::to_string(value->size()) + ' ';
    const std::string packed = deflated(*value);
    if (packed.size() <= part_size) return 'z' + size + packed;

    std::size_t count = 0;
    for (; count * part_size < packed.size(); ++count) {
        const std::string_view part = std::string_view(packed).substr(count * part_size, part_size);
        const milliseconds longer = lifetime + settings_.lock_time;
        if (!ask({"SET", part_key(token, count), part, "PX", longer.count()})) return std::nullopt;
    }
    return 's' + size + std::to_string(count) + ' ' + token;
}

std::optional<item> shared_tier::unpack(std::string_view record) {
    if (record == "-") return item();
    if (record.empty()) return std::nullopt;
    const char form = record.front();
    record.remove_prefix(1);
    if (form == '=') return std::make_shared<const std::string>(record);
    const std::size_t size = take_number(record);
    if (size == 0 || size > max_item_size) return std::nullopt;
    if (form == 'z') return inflated(record, size);
    if (form != 's') return std::nullopt;

    std::string packed;
    for (std::size_t i = 0, count = take_number(record); i < count; ++i) {
        const auto part = ask({"GET", part_key(record, i)});
        if (!part || part->is_nil()) return std::nullopt;
        packed += part->text();
    }
    return inflated(packed, size);
}

void shared_tier::note_hot(std::span<const item_id> ids, std::size_t limit) {
    if (ids.empty()) return;
    const std::string list = settings_.prefix + "hot";
    std::vector<redis::argument> words{"EVAL", note_hot_script, 1, list, limit};
    for (const item_id id : ids) words.emplace_back(id);
    ask(words);
}

std::vector<item_id> shared_tier::hot_ids() {
    std::vector<item_id> ids;
    if (const auto listed = ask({"ZRANGE", settings_.prefix + "hot", 0, -1})) {
        for (const redis::reply& id : listed->elements()) {
            ids.push_back(std::strtoll(id.text().c_str(), nullptr, 10));
        }
    }
    return ids;
}

} // namespace cache
