-- Every job shell runs this file before it starts any task.  A site adds to it
-- with files in lua.d/ or FLUX_SHELL_RC_PATH, and a user with `-o userrc=FILE`.

shell.source_rcpath("*.lua")

local found, flavours = shell.source_rcpath_option("mpi")
if found == false and shell.options.mpi ~= "none" and shell.info.rank == 0 then
    table.insert(flavours, "none")
    local why = "mpi=%s is unknown, and has no effect (use one of: %s)"
    shell.log_error(why:format(shell.options.mpi, table.concat(flavours, ", ")))
end

if shell.options.userrc then
    source(tostring(shell.options.userrc))
end
