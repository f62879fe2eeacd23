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
	local name, version = shell.getopt_with_version("tool")
	shell.setenv("GOT", table.concat({ shell.options.a.b + 1, name, version }, "/"))
	shell.options.pmi = "off"
	END
	prints "3/mine/1.2" flux run -o userrc=options.lua -o a.b=2 -o tool=mine@1.2 \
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

test_expect_success 'an error of any type names its place' '
	for failure in "error({})/no message .a table" "error()/no message .a nil" \
		"error(42)/42" "error(\"at host:80: a\\n\\tb\", 0)/a b" \
		"require(\"posix\").fork()/luaposix" "error(\"bare\", 0)/bare" "os.exit(0)/os.exit" \
		"error(setmetatable({}, { __tostring = function() return \"own\" end }))/own" \
		"shell.setenv(\"A=B\", 1)/cannot name" "shell.setenv(\"A\", {})/#2 to .setenv" \
		"shell.setenv(\"A\", \"a\\0b\")/NUL" "print(task.info)/only in a task" \
		"plugin.register({ handlers = { 1 } })/needs a topic" \
		"local function f() f() end f()/stack overflow"; do
		printf "\n%s\n" "${failure%/*}" >bad.lua &&
		refuses " bad.lua:2: .*${failure#*/}" flux run -o userrc=bad.lua true ||
			return
	done &&
	prints "x x" flux run -N2 echo x
'

test_expect_success 'pcall cannot undo shell.die' '
	echo "pcall(shell.die, \"no licence\")" >caught.lua &&
	refuses "no licence" flux run -o userrc=caught.lua true
'

test_expect_success 'an endless loop is ended, even one that catches errors' '
	printf "\nwhile true do pcall(function() while true do end end) end" >loop.lua &&
	refuses "loop.lua:2: .*0.1s.*lua-timeout" \
		flux run -o userrc=loop.lua -o lua-timeout=0.1 true &&
	echo "for _ = 1, 1e6 do end" >long.lua &&
	flux run -o userrc=long.lua true &&
	flux run -o userrc=long.lua -o lua-timeout=none true &&
	refuses "lua-timeout: .*soon" flux run -o lua-timeout=soon true
'

test_expect_success 'a BOM and CRLF change nothing, line numbers included' '
	printf "\357\273\277shell.setenv(\"A\", [[1\r\n2]])\r\n" >dos.lua &&
	prints "1 2" flux run -o userrc=dos.lua printenv A &&
	printf "nosuch()\r\n" >>dos.lua &&
	refuses "dos.lua:3: " flux run -o userrc=dos.lua true
'

test_expect_success 'a plugin replaces an earlier one of its name' '
	cat >names.lua <<-\END &&
	local function add(name, word)
	    plugin.register({ name = name, handlers = { { topic = "shell.init",
	        fn = function() shell.prepend_path("P", word) end } } })
	end
	add("x", "old") add(nil, "a") add("y", "y") add(nil, "b") add("x", "new")
	END
	prints new:b:y:a env -u P flux run -o userrc=names.lua printenv P
'

test_expect_success 'plugin.load refuses what it finds, and a glob may find nothing' '
	load() {
		echo "plugin.searchpath = plugin.searchpath .. \":$PWD/so\"; plugin.load($1)" \
			>load.lua
	} &&
	load "{ file = \"*.so\", conf = {} }" &&
	flux run -o userrc=load.lua true &&
	mkdir so && : >so/found.so &&
	refuses "load.lua:1: .*so/found.so: compiled" flux run -o userrc=load.lua true &&
	load "\"named.so\"" &&
	refuses "named.so: compiled" flux run -o userrc=load.lua true
'

test_expect_success 'a coprocess is refused only to the job that enables it' '
	echo "coprocess.define({ name = \"vmstat\", command = { \"vmstat\" } })" >co.lua &&
	flux run -o userrc=co.lua true &&
	refuses "vmstat: coprocesses" flux run -o userrc=co.lua -o vmstat true &&
	refuses "vmstat: coprocesses" flux run -o userrc=co.lua -o vmstat.output=x true
'

test_expect_success 'shell.info and shell.options can be listed' '
	cat >list.lua <<-\END &&
	local function keys(t)
	    local list = {}
	    for key in pairs(t) do table.insert(list, key) end
	    table.sort(list)
	    return table.concat(list, " ")
	end
	shell.setenv("INFO", keys(shell.info))
	shell.setenv("OPTIONS", keys(shell.options))
	shell.setenv("SERVICE", shell.info.service)
	END
	prints "R instance_owner jobid jobspec kvsname ntasks options rank service size a rlimit userrc" \
		flux run -o userrc=list.lua -o a printenv INFO OPTIONS &&
	flux run -o userrc=list.lua sh -c "test \$SERVICE = $(id -u)-shell-\$FLUX_JOB_ID"
'

test_expect_success 'posix.basename and dirname need no luaposix' '
	cat >paths.lua <<-\END &&
	local posix, words = require("posix"), {}
	for _, path in ipairs({ "/usr/bin/flux", "a//b/", "/a", "a", "/" }) do
	    table.insert(words, posix.dirname(path) .. "," .. posix.basename(path))
	end
	shell.setenv("PARTS", table.concat(words, " "))
	END
	prints "/usr/bin,flux a,b /,a .,a /,/" flux run -o userrc=paths.lua printenv PARTS
'

# on_exec CODE: writes exec.lua, which has CODE on its second line.
on_exec() {
	printf '%s\n' 'plugin.register({ handlers = { { topic = "task.exec", fn = function()' \
		"$1" 'end } } })' >exec.lua
}

test_expect_success 'task.exec runs in the process of the task' '
	on_exec "io.open(\"/proc/self/oom_score_adj\", \"w\"):write(900 + task.info.rank)" &&
	own=$(cat /proc/self/oom_score_adj) &&
	prints_sorted "900/$own 901/$own" flux run -n2 -o userrc=exec.lua \
		sh -c "cat /proc/self/oom_score_adj /proc/\$PPID/oom_score_adj | paste -sd/"
'

test_expect_success 'task.exec sets variables, which a nested job does not get' '
	mkdir bin && printf "#!/bin/sh\necho \$OWN:\$LATER\n" >bin/show && chmod +x bin/show &&
	on_exec "task.setenv(\"OWN\", task.info.rank) shell.setenv(\"LATER\", \"yes\")
		task.setenv(\"PATH\", \"$PWD/bin:\" .. task.getenv(\"PATH\"))" &&
	prints_sorted "0: 1:yes" flux run -N1 -n2 -o userrc=exec.lua show &&
	prints : flux run -o userrc=exec.lua flux run bin/show
'

test_expect_success 'task.exec logs any text, and fails like any handler' '
	on_exec "shell.log(\"a \\\"b\\\" \" .. task.info.rank) shell.log((\"x\"):rep(1 << 17))" &&
	prints "out out" flux run -N1 -n2 -o userrc=exec.lua echo out 2>err &&
	prints 2 grep -c "flux-shell.*a \"b\" [01]" err &&
	test_expect_code 127 flux run -o userrc=exec.lua no-such-program 2>err &&
	grep "cannot start no-such-program: No such file" err &&
	on_exec "shell.log(\"last words\") nosuch()" &&
	test_expect_code 1 flux run -o userrc=exec.lua touch ran 2>err &&
	grep "last words" err &&
	grep "task 0 on . cannot start: exec.lua:2: " err &&
	test ! -e ran
'

test_expect_success 'pmi.init comes once, if PMI is used, under the kvsname' '
	echo "plugin.register({ handlers = { { topic = \"pmi.init\",
		fn = function() shell.log(shell.info.kvsname) end } } })" >pmi.lua &&
	flux run -o userrc=pmi.lua true 2>err &&
	test_must_be_empty err &&
	flux run -N1 -n2 -o userrc=pmi.lua pmi-client.py kvsname >out 2>err &&
	prints "flux-shell[0]: $(sort -u out)" cat err
'

test_expect_success 'remove_at_exit removes what matches, and no more' '
	mkdir -p deep/down/litter && : >deep/down/litter/kept &&
	on_exec "shell.remove_at_exit(\"$PWD/deep/down/litter/.*\")" &&
	echo "shell.remove_at_exit(\"$PWD/deep/down/litter/x*\")" >>exec.lua &&
	for end in : "kill -KILL \$PPID"; do
		flux run -o userrc=exec.lua sh -c "flux job wait-event -q \$FLUX_JOB_ID start
			cd deep/down/litter && mkdir -p x1/in .hidden && : >../made; $end"
		rm deep/down/made &&
		prints kept ls -A deep/down/litter || return
	done &&
	echo "shell.remove_at_exit(\"deep\")" >relative.lua &&
	refuses "relative.lua:1: .*absolute" flux run -o userrc=relative.lua true
'

test_expect_success 'the example in doc/plugins.md prints what the page says' '
	page=$test_source/../doc/plugins.md &&
	sed -n "/^## Example/,\$p" "$page" >example &&
	sed -n "/^...lua\$/,/^...\$/{/^\`/!p}" example >threads.lua &&
	sed -n "/^...console\$/,/^...\$/{/^\`/!p}" example >expected &&
	sed -n "s/^\\$ //p" expected >commands &&
	has_lines 3 commands &&
	flux start --test-hosts=node0 -s1 sh -c "unset OMP_NUM_THREADS
		while read -r command; do
			echo \"$ \$command\"; \$command 2>&1 </dev/null
		done <commands; :" >actual &&
	test_cmp expected actual
'

test_done
