#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Interrupting, cancelling and timing out'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

last_job() {
	flux jobs -a --name="$1" -no "${2:-{id\}}"
}

exists() {
	test -n "$(last_job "$1")"
}

test_expect_success 'one SIGINT reaches every task, and gives 130' '
	background flux run -N2 -n4 hold int &&
	eventually has_lines 4 int &&
	kill -INT $! &&
	test_expect_code 130 wait $! &&
	gone int
'

test_expect_success 'a command that is stuck in its complaint can be ended' '
	mkfifo full && exec 8<>full && test_when_finished "exec 8<&-" &&
	test_must_fail dd if=/dev/zero of=full bs=4096 oflag=nonblock &&
	for command in "exec -n -r0" run; do
		rm -f failing &&
		background sh -c "exec flux $command sh -c \">failing; false\" 2>full" &&
		eventually test -e failing &&
		eventually sh -c "! kill -INT $! || grep -q zombie /proc/$!/status" &&
		test_expect_code 130 wait $! || return
	done
'

test_expect_success 'tasks that catch it keep their output and status' '
	background flux run -N2 sh -c "
		trap \"echo saved; exit 0\" INT; hold caught" >out &&
	eventually has_lines 2 caught &&
	kill -INT $! &&
	wait $! &&
	prints "saved saved" cat out
'

test_expect_success 'a second SIGINT cancels the job' '
	background flux run --job-name=twice sh -c "
		trap \"touch first\" INT; hold stubborn; hold stubborn" &&
	eventually has_lines 1 stubborn &&
	kill -INT $! &&
	eventually has_lines 2 stubborn &&
	test -e first &&
	kill -INT $! &&
	test_expect_code 143 wait $! &&
	prints CANCELED last_job twice "{result}" &&
	gone stubborn
'

test_expect_success 'SIGINT or SIGTERM cancels a job that is still waiting' '
	test_when_finished cancel_all &&
	occupy -N2 &&
	for pair in INT:130 TERM:143; do
		background flux run --job-name=$pair touch never &&
		eventually exists $pair &&
		kill -${pair%:*} $! &&
		test_expect_code ${pair#*:} wait $! &&
		prints CANCELED last_job $pair "{result}" || return
	done &&
	cancel_all &&
	test ! -e never
'

test_expect_success 'SIGTERM of flux run goes to the tasks' '
	background flux run -N2 hold term &&
	eventually has_lines 2 term &&
	kill -TERM $! &&
	test_expect_code 143 wait $! &&
	gone term
'

test_expect_success 'job kill sends SIGTERM, or any other signal' '
	test_when_finished cancel_all &&
	id=$(occupy -N2) &&
	flux job kill $id &&
	test_expect_code 143 flux job status $id &&
	for signal in USR1 SIGUSR1 10; do
		id=$(occupy) &&
		flux job kill -s $signal $id &&
		test_expect_code 138 flux job status $id || return
	done
'

test_expect_success 'job kill refuses a job that is not running' '
	test_when_finished cancel_all &&
	refuses "$id" flux job kill $id &&
	running=$(occupy -N2) &&
	pending=$(flux submit true) &&
	refuses "$pending" flux job kill $pending &&
	refuses NOPE flux job kill -s NOPE $running
'

test_expect_success 'cancel records its message, and ends a stopped task' '
	id=$(occupy) &&
	flux job kill -s STOP $id &&
	flux cancel -m "wrong input" $id &&
	test_expect_code 143 flux job status $id &&
	prints "CANCELED wrong input" field "{result} {exception.note}" $id &&
	refuses "$id" flux cancel $id
'

test_expect_success 'cancel selects by state, and can only count' '
	test_when_finished cancel_all &&
	running=$(occupy -N2) &&
	flux submit --cc=1-3 true >pending &&
	flux cancel --all --dry-run 2>err &&
	grep "4 jobs" err &&
	flux cancel --states=pending 2>err &&
	grep "3 jobs" err &&
	prints $running flux jobs -no "{id}" &&
	prints "submit validate depend priority exception clean" \
		events $(head -n1 pending)
'

test_expect_success 'cancel ends what ignores SIGTERM or leaves its group' '
	id=$(flux submit -N2 sh -c "
		setsid hold escaped & trap \"\" TERM; hold escaped") &&
	eventually has_lines 4 escaped &&
	flux cancel $id &&
	test_expect_code 137 flux job status $id &&
	gone escaped
'

test_expect_success 'cancel reaches a task that has joined another group' '
	id=$(flux submit python3 -c "import os
os.setpgid(0, os.getppid())
os.execlp(\"hold\", \"hold\", \"joined\")") &&
	eventually has_lines 1 joined &&
	flux cancel $id &&
	test_expect_code 143 flux job status $id &&
	gone joined
'

test_expect_success 'and a stopped child in another session gets to clean up' '
	cat >sleeper <<-\END &&
	trap "touch cleaned; exit" TERM
	echo $$ >stopped
	kill -STOP $$
	END
	id=$(flux submit sh -c "setsid sh sleeper & wait") &&
	eventually test -s stopped &&
	eventually grep "^State:.T" /proc/$(cat stopped)/status &&
	flux cancel $id &&
	test_expect_code 143 flux job status $id &&
	test -e cleaned
'

test_expect_success 'cancel ends a tree of children under nosetpgrp' '
	id=$(flux submit -o nosetpgrp sh -c "(hold tree & hold tree) & hold tree") &&
	eventually has_lines 3 tree &&
	flux cancel $id &&
	test_expect_code 143 flux job status $id &&
	gone tree
'

test_expect_success 'a daemon does not outlive its job' '
	flux run sh -c "setsid hold daemon >/dev/null 2>&1 &
		until test -s daemon; do :; done" &&
	gone daemon
'

test_expect_success 'a time limit ends a job with SIGALRM' '
	test_expect_code 142 flux run -N2 -t 0.5s --job-name=late sleep 300 2>err &&
	grep type=timeout err &&
	prints TIMEOUT last_job late "{result}"
'

test_expect_success 'the option signal warns every task of the time limit' '
	test_expect_code 140 flux run -N2 -t 3600.2s -o signal.signum=12 \
		-o signal.timeleft=1h sleep 300 2>err &&
	prints 1 grep -c "will expire in .*signal 12 (USR2)" err &&
	test_expect_code 138 flux run -t 30s -o signal sleep 300
'

test_expect_success 'it follows the limit as that is updated' '
	test_when_finished cancel_all &&
	id=$(flux submit -N2 -t 2h -o signal.timeleft=1h sh -c "
		trap \"echo >>warned\" USR1; while :; do hold warnable; done") &&
	eventually has_lines 2 warnable &&
	flux update $id duration=30m &&
	eventually has_lines 2 warned &&
	eventually has_lines 4 warnable &&
	flux update $id duration=2h &&
	flux update $id duration=20m &&
	eventually has_lines 4 warned
'

test_expect_success 'it does not come early, nor to a job with no limit' '
	flux run -t 1h -o signal sleep 0.1 &&
	flux run -o signal sleep 0.1
'

test_expect_success 'the limit runs from the start, not from submission' '
	test_when_finished cancel_all &&
	flux submit -N2 -t 0.2s sleep 300 &&
	id=$(flux submit --wait -t 1h true) &&
	flux job info $id R >R &&
	prints 3600 jq ".execution | .expiration - .starttime | round" R &&
	flux jobs --json $id | jq -e ".expiration > .t_submit + 3600"
'

test_done
