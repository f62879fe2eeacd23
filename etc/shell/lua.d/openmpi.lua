-- Open MPI 2 to 5, and the OpenSHMEM that comes with it.
-- Open MPI 3 and later speak PMIx.  Without it, 2 and 4 load the library that
-- FLUX_PMI_LIBRARY_PATH names, which the shell sets for every job.

local function set_defaults()
    local function default(name, value)
        shell.setenv("OMPI_MCA_" .. name, value, false)
    end

    -- Segments are named by host and local rank, so those of two shells on one
    -- host would collide; and 3 leaves them behind when it is killed.
    local folder = shell.getenv("FLUX_JOB_SHMDIR")
    default("btl_vader_backing_directory", folder)

    -- Unless told that their own launcher is absent, 3 and 4 ignore PMIx and
    -- run as singletons.
    if shell.getenv("PMIX_NAMESPACE") then
        default("schizo", "^orte")
    end
end

plugin.register({
    name = "openmpi",
    handlers = { { topic = "shell.init", fn = set_defaults } },
})
