-- Counts the calls of each function.
--
--     uftrace script -S count.lua
local calls = {}

function uftrace_entry(context)
  calls[context.name] = (calls[context.name] or 0) + 1
end

function uftrace_end()
  local names = {}
  for name in pairs(calls) do names[#names + 1] = name end
  table.sort(names, function(a, b) return calls[a] > calls[b] or calls[a] == calls[b] and a < b end)
  for _, name in ipairs(names) do print(string.format("%10d %s", calls[name], name)) end
end
