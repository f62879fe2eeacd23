-- Every job shell runs this file before it starts any task.  A site adds to it
-- with files in lua.d/, and a user with `-o userrc=FILE`.

shell.source_rcpath("*.lua")

if shell.options.userrc then
    source(shell.options.userrc)
end
