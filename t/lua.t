#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Lua plugins of the job shell'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts=a,b

test_expect_success 'a userrc changes the environment of its own job only' '
	cat >env.lua <<-\END &&
	shell.setenv("NEW", shell.getenv("OLD") .. "!")
	shell.setenv("OLD", "replaced", false)
	shell.unsetenv("UNWANTED")
	shell.prepend_path("LIST", "/first")
	shell.env_strip("^STRIP_")
	END
	set -- env OLD=old UNWANTED=1 LIST=/last STRIP_ME=1 flux run &&
	show="echo \$NEW:\$OLD:\$UNWANTED:\$LIST:\$STRIP_ME" &&
	prints "old!:old::/first:/last:" "$@" -o userrc=env.lua sh -c "$show" &&
	prints ":old:1:/last:1" "$@" sh -c "$show"
'

test_expect_success 'no global lasts from one job to the next' '
	echo "count = (count or 0) + 1; shell.setenv(\"COUNT\", count)" >count.lua &&
	prints "1 1 1 1" flux submit --cc=1-2 -N2 --quiet --watch \
		-o userrc=count.lua printenv COUNT
'

test_expect_success 'handlers run in the order of the life of a job' '
	cat >order.lua <<-\END &&
	plugin.register({ name = "order", handlers = { { topic = "*", fn = function(topic)
	    local file = assert(io.open("order", "a"))
	    file:write(topic, "\n")
	    file:close()
	end } } })
	END
	flux run -o userrc=order.lua true &&
	printf "%s\n" shell.init shell.post-init task.init task.exec task.fork \
		shell.start task.exit shell.finish shell.exit | test_cmp - order
'

test_expect_success 'a handler sees each task, and how it ended' '
	cat >task.lua <<-\END &&
	plugin.register({ handlers = {
	    { topic = "task.init", fn = function()
	        task.setenv("MINE", task.info.rank .. "/" .. task.info.localid)
	    end },
	    { topic = "task.exit", fn = function()
	        shell.log(("task %d gave %d"):format(task.info.rank, task.info.exitcode))
	    end },
	} })
	END
	test_expect_code 2 flux run -N2 -n3 -o userrc=task.lua \
		sh -c "echo \$MINE; exit \$FLUX_TASK_RANK" >out 2>err &&
	prints_sorted "0/0 1/1 2/0" cat out &&
	grep "task 0 gave 0" err &&
	grep "task 2 gave 2" err
'

test_expect_success 'shell.info and rankinfo describe the job' '
	cat >info.lua <<-\END &&
	local info, here = shell.info, shell.rankinfo
	shell.setenv("INFO", table.concat({ info.rank, info.size, info.ntasks,
	    here.name, here.taskids, shell.get_rankinfo(1).name,
	    info.jobspec.tasks[1].command[1] }, "/"))
	END
	prints_sorted "0/2/3/a/0-1/b/printenv 0/2/3/a/0-1/b/printenv 1/2/3/b/2/b/printenv" \
		flux run -N2 -n3 -o userrc=info.lua printenv INFO
'

test_expect_success 'a plugin reads options, and sets those of others' '
	cat >options.lua <<-\END &&
	local name, version = shell.getopt_with_version("mpi")
	shell.setenv("GOT", table.concat({ shell.options.a.b + 1, name, version }, "/"))
	shell.options.pmi = "off"
	END
	prints "3/mine/1.2" flux run -o userrc=options.lua -o a.b=2 -o mpi=mine@1.2 \
		sh -c "echo \$GOT\$PMI_FD"
'

test_expect_success 'source reads files in order, and a pattern may match none' '
	mkdir parts &&
	echo "shell.prepend_path(\"P\", \"a\")" >parts/a.lua &&
	echo "shell.prepend_path(\"P\", \"b\")" >parts/b.lua &&
	echo "source(\"parts/*.lua\") source_if_exists(\"none.lua\")" >all.lua &&
	prints b:a env -u P flux run -o userrc=all.lua printenv P
'

test_expect_success 'shell.debug shows only with -o verbose' '
	echo "shell.debug(\"detail\")" >debug.lua &&
	flux run -o userrc=debug.lua true 2>err &&
	test_must_be_empty err &&
	flux run -o userrc=debug.lua -o verbose true 2>err &&
	grep detail err
'

test_expect_success 'a job or an instance can replace the initrc' '
	prints 1 flux run -o initrc=count.lua printenv COUNT &&
	prints 1 flux start -Sconf.shell_initrc=count.lua flux run --cwd=/ printenv COUNT
'

test_expect_success 'an error stops the job before any task, and names its place' '
	printf "\nnot lua\n" >syntax.lua &&
	echo "shell.die(\"no licence\")" >die.lua &&
	echo "plugin.register({ handlers = { { topic = \"task.init\",
		fn = function() nosuch() end } } })" >handler.lua &&
	refuses "syntax.lua:2" flux run -N2 -o userrc=syntax.lua touch ran &&
	refuses "no licence" flux run -o userrc=die.lua touch ran &&
	refuses "handler.lua:2" flux run -o userrc=handler.lua touch ran &&
	refuses "absent.lua" flux run -o userrc=absent.lua touch ran &&
	test ! -e ran
'

test_expect_success 'a plugin that exits fails only its own job' '
	echo "os.exit(0)" >exit.lua &&
	refuses shell flux run -o userrc=exit.lua true &&
	prints "x x" flux run -N2 echo x
'

test_done
