#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Why a job is where it is'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts="n[0-1]"

# says PATTERN JOBID
says() {
	flux job why "$2" >said && cat said >&4 && grep -Eq -- "$1" said
}

test_expect_success 'the jobs that hold what it needs, and no others' '
	test_when_finished cancel_all &&
	holder=$(occupy -N1 --requires=rank:1) &&
	occupy --requires=rank:0 &&
	id=$(flux submit -c2 --requires=host:n1 true) &&
	says "^$id needs 1 slot with 2 cores, meeting .host:n1.;.* held by $holder\.$" $id &&
	prints "waiting for resources" pending_reason $id
'

test_expect_success 'the jobs ahead of it, and what the first of those waits for' '
	test_when_finished cancel_all &&
	holder=$(occupy) &&
	flux submit --cc=1-6 -N2 true >ids &&
	says "behind $(head -n4 ids | paste -sd, | sed "s/,/, /g") and 2 more" $(flux submit true) &&
	grep "^$(head -n1 ids) needs 2 nodes.*held by $holder" said
'

test_expect_success 'a hold, and a stopped queue with its reason' '
	test_when_finished "cancel_all && flux queue start" &&
	held=$(flux submit --urgency=hold true) &&
	says "is held .*flux job urgency $held default" $held &&
	prints held pending_reason $held &&
	flux queue stop -m "new kernel" &&
	id=$(flux submit true) &&
	says "queue is stopped: new kernel" $id &&
	prints "queue is stopped" pending_reason $id
'

test_expect_success 'a scheduler that has been removed' '
	test_when_finished "cancel_all && flux module load sched" &&
	flux module remove sched &&
	flux queue drain &&
	says "sched has been removed.*flux module load sched" $(flux submit true) &&
	prints "1 jobs" flux queue idle
'

test_expect_success 'a drained node with its reason, as text' '
	test_when_finished cancel_all &&
	occupy --requires=rank:0 &&
	id=$(flux submit -N2 true) &&
	flux resource drain n1 "$(printf "fan\033[2J failed")" &&
	says "n1 \(rank 1\) is drained: fan\?\[2J failed" $id &&
	prints "needs a drained node" pending_reason $id &&
	flux resource undrain n1 &&
	prints "waiting for resources" pending_reason $id
'

test_expect_success 'a dependency, with the state of that job' '
	test_when_finished cancel_all &&
	running=$(occupy --job-name=one) &&
	held=$(flux submit --urgency=hold true) &&
	id=$(flux submit --dependency=afterok:$running --dependency=afterany:$held true) &&
	says "depends on $running succeeding, and that job is running" $id &&
	says "depends on $held ending, and that job is held" $id &&
	says "$running, is running" $(flux submit --job-name=one --dependency=singleton true) &&
	says "its begin time, 20.*, which is in [0-9.]+h" $(flux submit --begin-time=+3h true)
'

test_expect_success 'where it runs, and how it ended' '
	id=$(occupy -t 3h) &&
	says "is running on n0, with [0-9.]+h left" $id &&
	flux cancel -m "wrong input" $id && flux job wait-event $id clean &&
	says "was canceled: wrong input" $id &&
	flux run true && says "has completed\.$" $(flux job last) &&
	test_expect_code 3 flux run --retry=1 sh -c "exit 3" &&
	says "has failed: .*3" $(flux job last) &&
	grep "retried 1 time\." said &&
	test_expect_code 142 flux run -t 0.01s sleep 300 &&
	says "ran out of time" $(flux job last)
'

test_expect_success 'tasks that are slow to end' '
	id=$(flux submit sh -c "trap \"\" TERM; touch ready; await-file go") &&
	await-file ready &&
	flux cancel $id &&
	says "waiting for its tasks on n0 to exit|was canceled" $id &&
	touch go && flux job wait-event $id clean
'

test_expect_success 'a prolog and an epilog' '
	for kind in prolog epilog; do
		printf "[job-manager.%s]\ncommand = [\"await-file\", \"%s\"]\n" \
			$kind "$PWD/$kind.go" || return
	done >site.toml &&
	start_instance -s1 --test-hosts=a --config-path=site.toml &&
	id=$(flux submit --wait-event=prolog-start true) &&
	says "waiting for the prolog to finish on a" $id &&
	touch prolog.go && flux job wait-event $id epilog-start &&
	says "waiting for the epilog to finish on a" $id &&
	touch epilog.go && stop_instance
'

test_expect_success 'a node that is down' '
	start_instance -s2 --test-hosts=a,b --test-exit-mode=leader &&
	occupy -N1 --requires=rank:0 &&
	kill -KILL $(broker_pid 1) &&
	eventually prints 1 flux resource list -s down -no "{ranks}" &&
	prints "avail:a avail*:b" flux resource status -no "{state}:{nodelist}" &&
	says "b \(rank 1\) is down" $(flux submit true)
'

test_expect_success 'an unknown job is an error' '
	refuses "f4fr" flux job why f4fr
'

test_expect_success 'a failure has its task, its host, and its signal or status' '
	test_expect_code 5 flux run -n2 --retry=1 sh -c "exit \$((5 * FLUX_TASK_RANK))" 2>err &&
	grep "will run again: task 1 on .* exited with status 5" err &&
	says "has failed: task 1 on .* exited with status 5" $(flux job last) &&
	test_expect_code 139 flux run sh -c "kill -SEGV \$\$" &&
	says "has failed: its task on .* was killed by signal 11" $(flux job last)
'

test_done
