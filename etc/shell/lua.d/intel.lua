-- Intel MPI.  It speaks PMI-1 with no setting, and takes those of mpich.lua.

-- Its first segment has a random name, which it sends to its peers in hex, and
-- is left behind if a task is killed before they have all attached.
local function plan_cleanup(_, key, value)
    if not key:find("^%-bcast%-") then
        return
    end
    local text = value:gsub("%x%x", function(byte)
        return string.char(tonumber(byte, 16))
    end)
    local name = text:match("/Intel_MPI_%w%w%w%w%w%w")
    if name then
        shell.remove_at_exit("/dev/shm" .. name)
    end
end

plugin.register({
    name = "flux.intel",
    handlers = { { topic = "pmi.put", fn = plan_cleanup } },
})
