-- MPICH.  MVAPICH and Intel MPI descend from it, and take these settings too.

local function set_defaults()
    if not shell.getenv("FLUX_PMI_LIBRARY_PATH") then
        return -- PMI is not offered
    end

    -- 5 aborts if it sees that PMIx is offered, even beside a good PMI_FD.
    shell.setenv("MPIR_CVAR_PMI_VERSION", "1", false)

    -- On one node 5 would wait for its peers in shared memory, where the shell
    -- cannot see that one of them will never come.
    shell.setenv("MPIR_CVAR_INIT_SKIP_PMI_BARRIER", "0", false)
end

-- 5 names its segments by the FNV-1a hash of the KVS name, and leaves them
-- behind if it is killed.
local function plan_hashed_cleanup()
    local hash = 0x811c9dc5
    for _, byte in ipairs({ shell.info.kvsname:byte(1, -1) }) do
        hash = (hash ~ byte) * 0x01000193 & 0xffffffff
    end
    shell.remove_at_exit(("/dev/shm/mpich_*_%x_*"):format(hash))
end

-- Earlier versions pick a random name and send it to their peers, 4 in hex.  It
-- is left behind if a task is killed before they have all attached.
local function plan_random_cleanup(_, key, value)
    if key:find("^%-bcast%-") then
        value = value:gsub("%x%x", function(byte)
            return string.char(tonumber(byte, 16))
        end)
    elseif not key:find("^sharedFilename") then
        return
    end
    local path = value:match("^/dev/shm/mpich_shar_tmp%w%w%w%w%w%w")
    if path then
        shell.remove_at_exit(path)
    end
end

plugin.register({
    name = "flux.mpich",
    handlers = {
        { topic = "shell.init", fn = set_defaults },
        { topic = "pmi.init", fn = plan_hashed_cleanup },
        { topic = "pmi.put", fn = plan_random_cleanup },
    },
})
