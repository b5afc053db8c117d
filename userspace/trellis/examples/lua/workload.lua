-- SPDX-License-Identifier: BSD-3-Clause
-- Lua's ordinary behaviour, all at level 0. The argument scales the work.
local scale = tonumber(arg[1]) or 1

local function primes(limit)
  local composite, count = {}, 0
  for n = 2, limit do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, limit, n do composite[multiple] = true end
    end
  end
  return count
end

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local function sorted_words(count)
  local words, state = {}, 1
  for i = 1, count do
    state = (state * 1103515245 + 12345) % 2147483648
    words[i] = ("%x"):format(state):reverse():gsub("%d", { ["0"] = "o", ["1"] = "l" })
  end
  table.sort(words, function(a, b) return #a < #b or #a == #b and a < b end)
  return words[1] .. " " .. words[count]
end

local function generated(count)
  local sum = 0
  for value in coroutine.wrap(function()
    for i = 1, count do coroutine.yield(i) end
  end) do sum = sum + value end
  return sum
end

local function caught(count)
  local seen = 0
  for i = 1, count do
    local ok, thrown = pcall(error, { code = i })
    if not ok and thrown.code == i then seen = seen + 1 end
  end
  return seen
end

local vector = {}
vector.__add = function(a, b) return setmetatable({ a[1] + b[1] }, vector) end
vector.__tostring = function(v) return "<" .. v[1] .. ">" end

local collected = false
setmetatable({}, { __gc = function() collected = true end })
collectgarbage()

print("primes", primes(10000 * scale))
print("tree", size(tree(10)) * scale)
print("words", sorted_words(500 * scale))
print("coroutines", generated(1000 * scale))
print("errors", caught(1000 * scale))
print("metatables", setmetatable({ 1 }, vector) + { 2 })
print("compiler", load(string.dump(load("return 6 * 7")))())
print("packing", string.unpack("<i3d", string.pack("<i3d", -2, 0.25)))
print("unicode", utf8.len("kjøl"), utf8.char(0x263A))
print("numbers", 7 // 2, 2 ^ 10, math.maxinteger + 1 == math.mininteger)
print("dates", os.date("!%F", 86400 * 365))
print("collector", collected)
