-- Every operation of ValkeyStateStore, so that each is atomic and all replicas use the server's clock.
-- ARGV is the operation, and then six values for each item: its kind, caller, name, and three that depend on the kind.
-- The prefix holds the version of the format.
local PREFIX = 'toolgate:1:'
local PINS, MARKS, SEEN, VERSION = PREFIX .. 'pins', PREFIX .. 'marks', PREFIX .. 'marks-seen', PREFIX .. 'marks-version'

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local operation, items = ARGV[1], {}
for i = 2, #ARGV, 6 do
  items[#items + 1] = {
    kind = ARGV[i], caller = ARGV[i + 1], id = ARGV[i + 1] .. ' ' .. ARGV[i + 2],
    text = ARGV[i + 3], most = tonumber(ARGV[i + 4]), span = tonumber(ARGV[i + 5])}
end

-- A limit is the list of the times at which its latest calls leave the window.
local function wait(limit)
  local calls, counters = PREFIX .. 'calls:' .. limit.id, PREFIX .. 'counters:' .. limit.caller
  local count = redis.call('LLEN', calls)
  if count >= tonumber(limit.text) then
    return math.max(0, redis.call('LINDEX', calls, 0) - now)
  end
  -- A caller chooses tool names, so made-up ones must wait for room.
  if count == 0 and redis.call('ZCOUNT', counters, now + 1, '+inf') >= limit.most then
    return redis.call('ZRANGEBYSCORE', counters, now + 1, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2] - now
  end
  return 0
end

local function spend(limit)
  local calls, counters = PREFIX .. 'calls:' .. limit.id, PREFIX .. 'counters:' .. limit.caller
  redis.call('RPUSH', calls, now + limit.span)
  redis.call('LTRIM', calls, -tonumber(limit.text), -1)
  redis.call('PEXPIRE', calls, limit.span)
  redis.call('ZREMRANGEBYSCORE', counters, '-inf', now)
  redis.call('ZADD', counters, now + limit.span, limit.id)
  redis.call('PEXPIRE', counters, math.max(limit.span, redis.call('PTTL', counters)))
end

-- A changed pin is in one set for all, and in one for the caller whose list showed it. Each forgets its oldest.
local function forget(id)
  local witness = redis.call('HGET', PINS .. '-witness', id)
  if witness then
    redis.call('ZREM', PINS, id)
    redis.call('ZREM', PINS .. ':' .. witness, id)
    redis.call('HDEL', PINS .. '-witness', id)
  end
end

local function change(pin)
  forget(pin.id)
  redis.call('HSET', PINS .. '-witness', pin.id, pin.text)
  for set, most in pairs({[PINS] = pin.span, [PINS .. ':' .. pin.text] = pin.most}) do
    redis.call('ZADD', set, now, pin.id)
    for _, id in ipairs(redis.call('ZRANGE', set, 0, -most - 1)) do forget(id) end
  end
end

-- It holds the time, so that a server that lost its data does not repeat a version.
local function marksChanged()
  redis.call('SET', VERSION, now .. '-' .. redis.call('INCR', VERSION .. '-count'))
end

local function mark(item)
  if redis.call('HSETNX', MARKS, item.id, now .. ' ' .. item.text) == 1 then
    redis.call('ZADD', SEEN, now, item.id)
    marksChanged()
  end
end

local function unmark(id)
  redis.call('ZREM', SEEN, id)
  if redis.call('HDEL', MARKS, id) == 1 then marksChanged() end
end

if operation == 'version' then
  return redis.call('GET', VERSION) or ''
elseif operation == 'marks' then
  return redis.call('HGETALL', MARKS)
elseif operation == 'read' then
  local answers = {}
  for i, item in ipairs(items) do
    answers[i] = item.kind == 'limit' and wait(item) or redis.call('ZSCORE', PINS, item.id) and 1 or 0
  end
  return answers
end

for _, item in ipairs(items) do
  if item.kind == 'limit' and wait(item) > 0 then return 0 end
end
local writes = {
  limit = spend,
  changed = change,
  matched = function(pin) forget(pin.id) end,
  mark = mark,
  unmark = function(item) unmark(item.id) end,
  seen = function(item) redis.call('ZADD', SEEN, 'XX', now, item.id) end,
  sweep = function(item)
    for _, id in ipairs(redis.call('ZRANGEBYSCORE', SEEN, '-inf', now - item.span)) do unmark(id) end
  end}
for _, item in ipairs(items) do writes[item.kind](item) end
return 1
