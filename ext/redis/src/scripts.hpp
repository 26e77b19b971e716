// The queue's Lua scripts. They are constants: all that varies reaches them as KEYS and ARGV.
// Those that write have allow-oom: a full Redis must drain, and they add little that they do not
// also delete.
#pragma once

namespace gort::redis::detail::scripts {

// Takes the group.
inline constexpr const char* create_group = R"(#!lua flags=allow-oom
return redis.pcall('XGROUP', 'CREATE', KEYS[1], ARGV[1], '0', 'MKSTREAM')
)";

// Comes before each of a member's scripts, whose own arguments start at ARGV[4].
inline constexpr const char* member_prelude = R"(#!lua flags=allow-oom
local stream, dead, group, me, max_deliveries = KEYS[1], KEYS[2], ARGV[1], ARGV[2], tonumber(ARGV[3])
local nobody = 'to-be-retried'
local refusal = false

local function each_still_mine(from, act)
  for i = from, #ARGV, 2 do
    local id, deliveries = ARGV[i], tonumber(ARGV[i + 1])
    local found = redis.pcall('XPENDING', stream, group, id, id, 1, me)[1]
    if found and found[4] == deliveries then act(id, deliveries) end
  end
end

-- If the dead letter cannot be added, the message stays pending and `refusal` says why.
local function bury(id, deliveries, reason)
  local entry = redis.call('XRANGE', stream, id, id)[1]
  if entry then
    local added, why = pcall(function()
      redis.call('XADD', dead, '*', 'id', id, 'deliveries', deliveries, 'reason', reason,
                 unpack(entry[2]))
    end)
    if not added then
      refusal = 'ERR cannot add to ' .. dead .. ': ' .. (type(why) == 'table' and why.err or why)
      return false
    end
    redis.call('XDEL', stream, id)
  end
  redis.call('XACK', stream, group, id)
  return true
end
)";

// Takes receipts.
inline constexpr const char* renew = R"(
each_still_mine(4, function(id) redis.call('XCLAIM', stream, group, me, 0, id, 'JUSTID') end)
)";

// Takes the reason, whether it is final, and receipts.
inline constexpr const char* fail = R"(
each_still_mine(6, function(id, deliveries)
  if ARGV[5] == '1' or deliveries >= max_deliveries then
    bury(id, deliveries, ARGV[4])
  else
    redis.call('XCLAIM', stream, group, nobody, 0, id, 'JUSTID')
  end
end)
if refusal then return redis.error_reply(refusal) end
)";

// Takes the receipts to keep. A time long past makes the others due at once.
inline constexpr const char* give_back = R"(
local kept = {}
each_still_mine(4, function(id) kept[id] = true end)
for _, pending in ipairs(redis.pcall('XPENDING', stream, group, '-', '+', 1000000, me)) do
  if not kept[pending[1]] then
    redis.call('XCLAIM', stream, group, nobody, 0, pending[1], 'TIME', 1,
               'RETRYCOUNT', pending[4] - 1, 'JUSTID')
  end
end
if not next(kept) then redis.pcall('XGROUP', 'DELCONSUMER', stream, group, me) end
)";

// Takes the lease, the retry delay, the room and the number of suspects wanted. Gives entries, each
// followed by its deliveries and whether it is a suspect, and then the refusal or nil. A message
// that cannot be buried gets an owner of its own, or it would hide those behind it.
inline constexpr const char* claim = R"(
local lease, retry_delay = tonumber(ARGV[4]), tonumber(ARGV[5])
local room, suspects = tonumber(ARGV[6]), tonumber(ARGV[7])
local unburied = 'to-be-buried'
local chosen = {}

local function choose_from(owner)
  local lost = owner ~= nobody and owner ~= unburied
  local due = redis.call('XPENDING', stream, group, 'IDLE', lost and lease or retry_delay,
                         '-', '+', room, owner)
  for _, pending in ipairs(due) do
    local id, deliveries = pending[1], pending[4]
    local suspect = lost and deliveries >= math.min(2, max_deliveries - 1)
    if deliveries >= max_deliveries then
      if not bury(id, deliveries, 'its lease ran out') then
        redis.call('XCLAIM', stream, group, unburied, 0, id, 'JUSTID')
      end
    elseif #chosen < room and (not suspect or suspects > 0) then
      if suspect then suspects = suspects - 1 end
      chosen[#chosen + 1] = {id, deliveries + 1, suspect and 1 or 0}
    end
  end
end

for _, facts in ipairs(redis.pcall('XINFO', 'CONSUMERS', stream, group)) do
  local owner = {}
  for i = 1, #facts, 2 do owner[facts[i]] = facts[i + 1] end
  if owner.pending > 0 then
    choose_from(owner.name)
  elseif owner.idle > 2 * lease and owner.name ~= me then
    redis.call('XGROUP', 'DELCONSUMER', stream, group, owner.name)
  end
end

local claimed = {}
for _, one in ipairs(chosen) do
  local entry = redis.call('XCLAIM', stream, group, me, 0, one[1])[1]
  if entry then claimed[#claimed + 1] = {entry[1], entry[2], one[2], one[3]} end
end
return {claimed, refusal}
)";

// Takes the group. Gives the stream's length, the pending messages and the dead letters.
inline constexpr const char* counts = R"(
local pending = redis.pcall('XPENDING', KEYS[1], ARGV[1])[1] or 0
return {redis.call('XLEN', KEYS[1]), pending, redis.call('XLEN', KEYS[2])}
)";

// Takes a dead letter's id. The message's own fields follow the three that bury() adds.
inline constexpr const char* revive = R"(#!lua flags=allow-oom
local entry = redis.call('XRANGE', KEYS[2], ARGV[1], ARGV[1], 'COUNT', 1)[1]
if not entry or entry[1] ~= ARGV[1] then return 0 end
redis.call('XADD', KEYS[1], '*', unpack(entry[2], 7))
return redis.call('XDEL', KEYS[2], ARGV[1])
)";

} // namespace gort::redis::detail::scripts
