#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Which Lua files a job shell runs'
. "$(dirname "$0")/lib.sh"

# marker FILE [WORD]: writes a file that adds WORD, or its name, to $RAN.
marker() {
	mkdir -p "$(dirname "$1")" &&
		echo "shell.setenv('RAN', (shell.getenv('RAN') or '') .. ' ${2-${1%.lua}}')" >"$1"
}

ran() {
	flux run "$@" sh -c 'echo $RAN'
}

# with_path FOLDERS COMMAND...
with_path() (
	export FLUX_SHELL_RC_PATH="$1" && shift && "$@"
)

# start_site: an instance with the default initrc.lua, and nothing beside it.
start_site() {
	rm -rf etc && install -D -m 644 -t etc "$test_source/../etc/shell/initrc.lua" &&
		start_instance -Sconf.shell_initrc=etc/initrc.lua
}

test_expect_success 'lua.d comes first, then the path, the flavour and the userrc' '
	start_site &&
	for name in etc/lua.d/b etc/lua.d/a "two[2]/a" one/z one/mpi/acme "u[1]"; do
		marker "$name.lua" || return
	done &&
	set -f && test_when_finished "set +f" &&
	prints "etc/lua.d/a etc/lua.d/b one/z two[2]/a one/mpi/acme u[1]" \
		with_path "one::absent:$PWD/two[2]" ran -o mpi=acme -o "userrc=u[1].lua"
'

test_expect_success 'the path is that of the job, or else of the broker' '
	marker site/a.lua && marker own/a.lua &&
	export FLUX_SHELL_RC_PATH="$PWD/site" &&
	start_site &&
	unset FLUX_SHELL_RC_PATH &&
	prints site/a ran &&
	prints own/a with_path own ran &&
	prints "" with_path "" ran
'

test_expect_success 'only a path that is not the broker'\''s retires the shell' '
	export FLUX_SHELL_RC_PATH="$PWD/site" &&
	test_when_finished "unset FLUX_SHELL_RC_PATH" &&
	start_site &&
	set -- flux run sh -c "echo \$PPID" &&
	first=$("$@") &&
	prints "$first" with_path own "$@" &&
	test "$("$@")" != "$first"
'

test_expect_success '-o mpi runs the plain file, and then the versioned one' '
	start_site &&
	marker etc/lua.d/mpi/acme.lua any && marker etc/lua.d/mpi/acme@2.1.lua two &&
	marker more/mpi/acme.lua site && marker more/mpi/only@1.lua only &&
	prints "" ran &&
	prints "" ran -o mpi=none &&
	prints any ran -o mpi=acme &&
	prints "any two" ran -o mpi=acme@2.1 &&
	prints any ran -o mpi=acme@3 &&
	prints "any two site" with_path more ran -o mpi=acme@2.1 &&
	prints only with_path more ran -o mpi=only@1
'

test_expect_success 'a flavour with no file draws a warning, and is no glob or path' '
	start_site &&
	marker etc/lua.d/mpi/acme.lua && marker etc/beside.lua &&
	for name in nosuch only only@2 "a*" "acm?" ../../beside ./acme "" 5; do
		prints "" with_path more ran -o "mpi=$name" 2>err &&
		grep "mpi=.* is unknown.*: acme, .*only@1, .*none" err || return
	done
'

test_expect_success 'any option can choose a file, which need not exist' '
	start_site &&
	marker etc/lua.d/tool/perf.lua perf &&
	echo "shell.source_rcpath_option(\"tool\")" >etc/lua.d/tool.lua &&
	prints perf ran -o tool=perf@6 &&
	prints "" ran -o tool=other
'

compiles_nothing() {
	flux run -o verbose true 2>err && ! grep compiled err
}

test_expect_success 'files are compiled once, and a change reaches the next job' '
	start_site &&
	marker etc/lua.d/a.lua old &&
	flux run -o verbose true 2>err &&
	grep "compiled .*lua.d/a.lua" err &&
	eventually compiles_nothing &&

	touch -r etc/lua.d/a.lua times &&
	marker etc/lua.d/a.lua new && touch -r times etc/lua.d/a.lua &&
	prints new ran &&
	eventually compiles_nothing &&
	marker etc/lua.d/b.lua added &&
	prints "new added" ran &&
	eventually compiles_nothing &&
	rm etc/lua.d/a.lua &&
	prints added ran &&
	marker etc/initrc.lua replaced &&
	prints replaced ran
'

test_expect_success 'a compiled file begins afresh each time that it is run' '
	start_site &&
	mkdir etc/lua.d &&
	cat >etc/lua.d/count.lua <<-\EOF &&
		runs = (runs or 0) + 1
		shell.setenv("RAN", runs)
		_ENV = {}
	EOF
	echo "source(shell.rcpath .. \"/lua.d/count.lua\")" >etc/lua.d/repeat.lua &&
	eventually compiles_nothing &&
	prints 2 ran && prints 2 ran
'

test_expect_success 'what the files of a site leave is closed with the job' '
	start_site &&
	mkdir etc/lua.d &&
	cat >etc/lua.d/leave.lua <<-\EOF &&
		local function note(text)
		    local file = io.open("notes", "a")
		    file:write(text, "\n")
		    return file
		end
		if shell.options.open then
		    kept = note("flushed")
		elseif shell.options.gc then
		    kept = setmetatable({}, { __gc = function() note("gc"):close() end })
		end
	EOF
	eventually compiles_nothing &&
	flux run -o open true && prints flushed cat notes &&
	flux run -o gc true && prints "flushed gc" cat notes
'

test_expect_success 'an error in a compiled file still names its place' '
	start_site &&
	mkdir etc/lua.d &&
	printf "\nassert(not shell.options.bad)\n" >etc/lua.d/check.lua &&
	eventually compiles_nothing &&
	refuses "check.lua:2: assertion" flux run -o bad true
'

test_done
