#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Debuggers: hostpids, stop-tasks-in-exec and MPIR'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts=a,b

# pids JOBID
pids() {
	flux job hostpids -d '\n' "$1" | cut -d: -f2
}

# stopped PID...: each is stopped, and has no tracer.
stopped() {
	for pid; do
		prints "T 0" awk '/^(State|TracerPid):/ { print $2 }' "/proc/$pid/status" ||
			return
	done
}

debug() {
	timeout 60 gdb -nx -batch "$@" </dev/null
}

# Reads the table as a debugger must if the program is stripped: by its layout.
cat >table.gdb <<-\END
	printf "state %d starter %d partial %d\n", *(int *)&MPIR_debug_state, \
	    *(int *)&MPIR_i_am_starter, *(int *)&MPIR_partial_attach_ok
	set $rank = 0
	while $rank < *(int *)&MPIR_proctable_size
	    set $task = *(char ***)&MPIR_proctable + 3 * $rank++
	    printf "task %s:%d %s\n", $task[0], *(int *)($task + 2), $task[1]
	    eval "shell grep State: /proc/%d/status", *(int *)($task + 2)
	end
END

# An MPIR debugger's session with a starter that it runs itself.
cat >launch.gdb <<-\END
	starti
	set *(int *)&MPIR_being_debugged = 1
	break MPIR_Breakpoint
	continue
	source table.gdb
	shell ls ran.* >early 2>/dev/null
	detach
END

test_expect_success 'hostpids lists the tasks by rank' '
	id=$(flux submit -N2 -n4 --taskmap=cyclic sh -c "exec hold pid.\$FLUX_TASK_RANK") &&
	for rank in 0 1 2 3; do eventually has_lines 1 pid.$rank || return; done &&
	set -- "a:$(cat pid.0)" "b:$(cat pid.1)" "a:$(cat pid.2)" "b:$(cat pid.3)" &&
	prints "$1,$2,$3,$4" flux job hostpids "$id" &&
	prints "$1 + $2 + $3 + $4" flux job hostpids -r all -d " + " "$id" &&
	prints "$2 $4" flux job hostpids --ranks=1,3-9 --delimiter="\\n" "$id" &&
	refuses "ranks: .*3-1" flux job hostpids -r 3-1 "$id" &&
	cancel_all &&
	refuses "not running" flux job hostpids "$id" &&
	refuses "f234: no such job" flux job hostpids f234
'

test_expect_success 'hostpids leaves out the tasks that have exited' '
	id=$(flux submit -N2 -n3 sh -c "test \$FLUX_TASK_RANK != 1 || exec hold left") &&
	eventually has_lines 1 left &&
	eventually prints "a:$(cat left)" flux job hostpids "$id" &&
	cancel_all
'

test_expect_success 'hostpids waits for a pending job, as long as it is told to' '
	blocker=$(occupy -N2 -x) &&
	id=$(flux submit hold late) &&
	refuses "timeout .*$id" flux job hostpids -t 0.1 "$id" &&
	background flux job hostpids "$id" >out &&
	flux cancel "$blocker" &&
	wait $! &&
	eventually has_lines 1 late &&
	grep -x "[ab]:$(cat late)" out &&
	cancel_all
'

test_expect_success 'a held task has run nothing, and SIGCONT lets it go' '
	id=$(flux submit -N2 -o stop-tasks-in-exec sh -c "echo ran") &&
	pids "$id" >held && has_lines 2 held &&
	stopped "$(head -1 held)" "$(tail -1 held)" &&
	pid=$(head -1 held) &&
	prints "$(realpath /bin/sh)" readlink "/proc/$pid/exe" &&
	test_must_fail grep libc "/proc/$pid/maps" &&
	flux job kill -s CONT "$id" &&
	prints "ran ran" flux job attach "$id"
'

test_expect_success 'gdb attaches to a held task, and sees it load libc' '
	id=$(flux submit -o stop-tasks-in-exec echo ran) &&
	debug -p "$(pids "$id")" -ex "shell flux job kill -s CONT $id" \
		-ex "handle SIGSTOP SIGCONT nostop" -ex "catch load libc" -ex continue >out &&
	grep "Inferior loaded .*libc" out &&
	prints ran flux job attach "$id"
'

test_expect_success 'tasks are held after their task.exec, and can be cancelled' '
	echo "plugin.register({ handlers = { { topic = \"task.exec\",
		fn = function() task.setenv(\"MARK\", \"set\") end } } })" >exec.lua &&
	id=$(flux submit -o stop-tasks-in-exec -o userrc=exec.lua touch never) &&
	pids "$id" >held &&
	stopped "$(cat held)" &&
	grep -qz MARK=set "/proc/$(cat held)/environ" &&
	flux cancel "$id" &&
	test_expect_code 143 flux job status "$id" &&
	gone held &&
	test ! -e never &&
	refuses "nosuch: No such file" flux run -o stop-tasks-in-exec ./nosuch
'

test_expect_success 'attach --debug shows gdb the held tasks, then lets them go' '
	id=$(flux submit -N2 -n3 -o stop-tasks-in-exec sh -c "echo ran") &&
	flux job hostpids -d "\\n" "$id" | sed "s|.*|task & $(realpath /bin/sh)|" >expected &&
	debug -ex "break MPIR_Breakpoint" -ex run -x table.gdb -ex detach \
		--args flux job attach --debug "$id" >out &&
	grep -x "state 1 starter 1 partial 1" out &&
	grep ^task out | test_cmp expected - &&
	prints 3 grep -c "State:.T" out &&
	prints "ran ran ran" flux job attach "$id" &&
	test_expect_code 1 flux job attach --debug "$id" 2>err &&
	grep "cannot debug: .*not running" err
'

test_expect_success 'a stripped flux run holds its tasks for a debugger' '
	strip -o stripped "$(command -v flux)" &&
	debug -x launch.gdb --args ./stripped run -N2 sh -c ": >ran.\$\$" >out &&
	test_must_be_empty early &&
	prints 2 grep -c "State:.T" out &&
	eventually no_jobs &&
	prints_sorted "$(sed -n "s/^task [ab]:\([0-9]*\) .*/ran.\1/p" out | joined)" ls ran.*
'

test_expect_success 'a debugger can attach to a flux run whose tasks are running' '
	background flux run -N2 hold running </dev/null &&
	starter=$! &&
	eventually has_lines 2 running &&
	debug -p $starter -ex "set *(int *)&MPIR_being_debugged = 1" \
		-ex "break MPIR_Breakpoint" -ex continue -x table.gdb -ex detach >out &&
	prints_sorted "$(joined <running)" sed -n "s/^task [ab]:\([0-9]*\) .*/\1/p" out &&
	cancel_all &&
	test_expect_code 143 wait $starter
'

test_done
