#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='The tree heals'
. "$(dirname "$0")/lib.sh"

# begin [OPTION...]: seven brokers, of which 3 and 4 are below 1, in a new folder.
begin() {
	cd "$(mktemp -d "$SHARNESS_TRASH_DIRECTORY/XXXXXX")" &&
		start_instance -s7 -Stbon.topo=kary:2 --test-exit-mode=leader "$@" &&
		inner=$(broker_pid 1)
}

# What is sent to a broker between these two is lost.
swallow() {
	kill -STOP "$inner"
}

die_with_it() {
	kill -KILL "$inner"
}

test_expect_success 'output and an exit that were lost come again, once' '
	begin &&
	id=$(flux submit -N3 --requires=rank:2-4 sh -c "seq 200000; echo \$\$ >>pids
		await-file go; seq 1000; exit \$FLUX_TASK_RANK") &&
	eventually has_lines 3 pids && swallow && touch go && eventually gone pids &&
	die_with_it && test_expect_code 2 flux job attach -l $id >out &&
	{ seq 200000 && seq 1000; } >expected &&
	for task in 0 1 2; do
		sed -n "s/^$task: //p" out | cmp - expected || return
	done &&
	prints 1 flux resource list -s down -no {ranks} &&
	prints_sorted "0 2 3 4 5 6" flux run -N6 flux getattr rank &&
	flux overlay status >out && grep "1 .*: lost" out && grep "3 .*: full" out &&
	stop_instance
'

test_expect_success 'so do a start, input, a signal and a cancel' '
	begin && mkfifo pipe &&
	reader=$(flux submit --wait-event=start --requires=rank:3 sh -c "cat >got") &&
	signalled=$(occupy --requires=rank:4) && cancelled=$(occupy --requires=rank:4) &&
	swallow &&
	late=$(flux submit --requires=rank:3 sh -c "echo >>ran") &&
	flux job kill -s USR1 $signalled && flux cancel $cancelled &&
	{ seq 1000000 | flux job attach $reader & } &&
	die_with_it && wait $! && seq 1000000 | cmp - got &&
	flux job status $late && has_lines 1 ran &&
	test_expect_code 138 flux job status $signalled &&
	flux job wait-event $cancelled clean
'

test_expect_success 'and what goes to the output file of another node' '
	begin &&
	id=$(flux submit -N2 --requires=rank:2,3 --output=file sh -c \
		"echo >>up; await-file go; seq 1000; echo >>through") &&
	eventually has_lines 2 up && swallow && touch go &&
	eventually has_lines 2 through && die_with_it &&
	flux job status $id && has_lines 2000 file
'

test_expect_success 'PMI barriers go on, wherever they were' '
	begin &&
	id=$(flux submit -N4 -n8 --requires=rank:3-6 sh -c \
		"echo >>up; exec pmi-client.py rounds 300") &&
	eventually has_lines 8 up && swallow && die_with_it && flux job attach $id
'

test_expect_success 'an event that was lost comes again' '
	begin && uri=$(flux exec -n -r3 flux getattr local-uri) &&
	{ FLUX_URI=$uri flux event sub news >heard & } && listener=$! &&
	hears() { flux event pub news.first && test -s heard; } && eventually hears &&
	swallow && flux event pub -s news.lost && die_with_it &&
	eventually grep news.lost heard && kill $listener &&
	prints 1 grep -c news.lost heard
'

test_expect_success 'an orphan passes over every ancestor that is gone' '
	begin -Stbon.topo=kary:1 && second=$(broker_pid 2) &&
	id=$(flux submit -N4 --requires=rank:3-6 sh -c "echo >>up; await-file go") &&
	eventually has_lines 4 up && swallow && kill -KILL $second && die_with_it &&
	touch go && flux job status $id
'

test_expect_success 'a broker that is told to stop leaves its children running' '
	begin && id=$(flux submit --requires=rank:3 sh -c "touch up; await-file go") &&
	eventually test -e up && echo $inner >pid && kill $inner &&
	eventually gone pid && touch go && flux job status $id && stop_instance
'

test_expect_success 'a stopped broker is passed over, and is taken back when it wakes' '
	begin -Stbon.timeout=4s &&
	own=$(flux submit --requires=rank:1 hold pid) &&
	below=$(flux submit --requires=rank:3 sh -c "touch up; await-file go") &&
	eventually test -e up -a -s pid && swallow &&
	flux job wait-event $own clean && touch go && flux job status $below &&
	kill -CONT $inner && eventually gone pid &&
	eventually prints "" flux resource list -s down -no {ranks} &&
	prints_sorted "0 1 2 3 4 5 6" flux run -N7 flux getattr rank && stop_instance
'

# Each attempt holds a lock, which the next must find free.
exclusive='echo $FLUX_JOB_ATTEMPT $(flux getattr rank) >>attempts
	exec flock -n lock sh -c "test $FLUX_JOB_ATTEMPT = 1 || hold pid"'

test_expect_success 'a job is retried elsewhere once its killed broker has ended it' '
	begin && id=$(flux submit --retry=1 --requires=rank:1-2 sh -c "$exclusive") &&
	eventually test -s pid && die_with_it && flux job status $id &&
	prints "0 1 1 2" cat attempts
'

test_expect_success 'a stopped broker cannot, so its shell does, and the retry waits' '
	begin -Stbon.timeout=3s &&
	id=$(flux submit --retry=1 --requires=rank:1-2 sh -c "$exclusive") &&
	eventually test -s pid && swallow && flux job status $id &&
	prints "0 1 1 2" cat attempts && die_with_it
'

test_expect_success 'a long grace period ends early when the node is back' '
	begin -Stbon.timeout=3s -Sstatedir=state &&
	id=$(flux submit --retry=1 --requires=rank:1-2 sh -c "$exclusive") &&
	eventually test -s pid && swallow &&
	eventually prints SCHED field {state} $id &&
	flux job why $id | grep "may still be running on rank 1" && alive pid &&
	kill -CONT $inner && flux job status $id && gone pid
'

# Nothing happens when a lease is kept, so there is no event to wait for.
test_expect_success 'an instance that is suspended for longer than a lease loses nothing' '
	begin -s3 -Stbon.timeout=3s &&
	id=$(flux submit -N3 sh -c "echo >>up; await-file go") &&
	eventually has_lines 3 up &&
	group="$instance $(pgrep -x -P $instance flux-broker)" &&
	kill -STOP $group && sleep 5 && kill -CONT $group &&
	touch go && flux job status $id &&
	prints "" flux resource list -s down -no {ranks} && stop_instance
'

test_done
