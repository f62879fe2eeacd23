-- Open MPI, and the OpenSHMEM that comes with it.  Version 3 and later speak
-- PMIx.  Where that is not offered, and always in version 2, it loads the
-- library that the shell names in FLUX_PMI_LIBRARY_PATH.

local function set_defaults()
    local function default(name, value)
        shell.setenv("OMPI_MCA_" .. name, value, false)
    end

    -- Unless told that their own launcher is absent, 3 and 4 ignore PMIx and
    -- run as singletons.
    if shell.getenv("PMIX_NAMESPACE") then
        default("schizo", "^orte")
    end

    -- Segments are named by host and local rank, so those of two shells on one
    -- host would collide; and 3 leaves them behind if it is killed.  5 knows
    -- the setting by both names.
    if not shell.getenv("OMPI_MCA_btl_sm_backing_directory") then
        default("btl_vader_backing_directory", shell.getenv("FLUX_JOB_SHMDIR"))
    end

    -- On a host with an IPv6 address, 5 asks netlink for a route to that very
    -- address, finds none, and cannot reach another shell or a spawned task.
    default("reachable", "^netlink")

    -- OpenSHMEM in 4 crashes at exit, in a memory hook that it has unloaded.
    -- UCX has hooks of its own.
    default("opal_common_ucx_opal_mem_hooks", "0")
end

plugin.register({
    name = "flux.openmpi",
    handlers = { { topic = "shell.init", fn = set_defaults } },
})
