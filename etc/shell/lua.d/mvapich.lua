-- MVAPICH.  It speaks PMI-1 with no setting, and takes those of mpich.lua.

local function set_defaults()
    -- MVAPICH2 binds ranks to a node's first cores, whichever job owns those.
    shell.setenv("MV2_ENABLE_AFFINITY", "0", false)
end

plugin.register({
    name = "flux.mvapich",
    handlers = { { topic = "shell.init", fn = set_defaults } },
})
