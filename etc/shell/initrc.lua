-- Every job shell runs this file before it starts any task.  A site adds to it
-- with files in lua.d/ or FLUX_SHELL_RC_PATH, and a user with `-o userrc=FILE`.

shell.source_rcpath("*.lua")

-- Run with the wrong settings, an MPI would hang or start as singletons.
local found, flavours = shell.source_rcpath_option("mpi")
if found == false and shell.options.mpi ~= "none" then
    table.insert(flavours, "none")
    local why = "mpi=%s is unknown (use one of: %s)"
    shell.die(why:format(shell.options.mpi, table.concat(flavours, ", ")))
end

if shell.options.userrc then
    source(tostring(shell.options.userrc))
end
