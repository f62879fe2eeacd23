#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='Running jobs outlive rank 0'
. "$(dirname "$0")/lib.sh"

# begin OPTION...: starts an instance with a statedir, in a new folder.
begin() {
	cd "$(mktemp -d "$SHARNESS_TRASH_DIRECTORY/XXXXXX")" && options=$* &&
		restart
}

restart() {
	# shellcheck disable=SC2086
	start_instance -Sstatedir=state $options
}

crash() {
	kill -KILL "$(flux getattr broker.pid)" "$(cat program)" &&
		test_expect_code 137 await_instance
}

# through FILE: the processes in it have ended.
through() {
	eventually gone "$1"
}

test_expect_success 'it keeps its cores, output and status, and reaches the new broker' '
	begin -s3 -Stbon.topo=kary:1 && old=$(flux getattr rundir) &&
	id=$(flux submit -N3 sh -c "echo before; echo \$\$ >>pids; await-file go
		touch \$FLUX_JOB_TMPDIR/x && flux getattr rank; exit 5") &&
	next=$(flux submit true) &&
	eventually has_lines 3 pids && crash && restart &&
	alive pids && prints "RUN SCHED" flux jobs -no {state} $id $next &&
	prints 12 flux resource list -s allocated -no {ncores} &&
	flux job wait-event $id start &&
	touch go && test_expect_code 5 flux job attach $id >out &&
	prints_sorted "0 1 2 before before before" cat out && has_lines 3 pids &&
	prints "submit validate depend priority alloc start finish release free clean" \
		events $id &&
	flux job status $next &&
	prints "$FLUX_URI" flux run printenv FLUX_URI &&
	prints "$(flux getattr rundir)" flux run sh -c "dirname \$FLUX_JOB_TMPDIR" &&
	stop_instance && test ! -e "$old"
'

# A shell that has run a userrc exits, and is reaped once its result is noted.
test_expect_success 'one that ends meanwhile is recorded, with the time that it did' '
	begin &&
	id=$(flux submit -t1h -o userrc=/dev/null \
		sh -c "echo \$PPID >shell; await-file go; echo late; exit 3") &&
	eventually test -s shell && crash && touch go &&
	eventually test ! -e /proc/$(cat shell) &&
	back=$(date +%s.%N) && restart &&
	test_expect_code 3 flux job attach $id >out && prints late cat out &&
	flux jobs --json $id | jq -e ".t_cleanup < $back and .usage.max_rss > 0"
'

test_expect_success 'a long output stays whole through one crash after another' '
	begin -s2 &&
	id=$(flux submit -N2 sh -c "for round in 1 2 3; do
			seq 400000; echo >>round\$round; await-file go\$round; seq 50000
		done") &&
	for round in 1 2 3; do
		eventually has_lines 2 round$round && crash && touch go$round &&
			restart || return
	done &&
	flux job attach -l $id >out &&
	for round in 1 2 3; do seq 400000 && seq 50000; done >expected &&
	sed -n "s/^0: //p" out | cmp - expected &&
	sed -n "s/^1: //p" out | cmp - expected
'

test_expect_success 'so does that of an attempt before the crash' '
	begin &&
	id=$(flux submit --retry=1 sh -c "echo \$FLUX_JOB_ATTEMPT
		test \$FLUX_JOB_ATTEMPT = 1 && touch second && await-file go") &&
	eventually test -e second && crash && restart && touch go &&
	prints "0 1" flux job attach $id
'

test_expect_success 'a PMI barrier that is entered meanwhile is passed' '
	begin -s2 &&
	id=$(flux submit -N2 -n4 sh -c "echo >>up; await-file go; exec pmi-client.py rounds 3") &&
	eventually has_lines 4 up && crash && touch go && restart &&
	flux job attach $id
'

test_expect_success 'input goes on where it stopped' '
	begin && mkfifo pipe &&
	id=$(flux submit sh -c "cat >got") &&
	{ flux job attach $id <pipe & } && exec 7>pipe && echo one >&7 &&
	eventually has_lines 1 got && crash && exec 7>&- && restart &&
	flux job wait-event $id start && echo two | flux job attach $id &&
	prints "one two" cat got
'

test_expect_success 'a cancel that was acknowledged is carried out' '
	begin &&
	id=$(flux submit sh -c "echo \$PPID >shell; hold pid") &&
	eventually test -s pid && kill -STOP $(cat shell) && flux cancel $id &&
	crash && kill -CONT $(cat shell) && restart &&
	flux job wait-event $id clean && prints CANCELED field {result} $id && gone pid
'

test_expect_success 'a stop that had reached only some nodes is finished, for its reason' '
	begin -s2 -Stbon.timeout=2s &&
	id=$(flux submit -N2 sh -c "test \$FLUX_TASK_RANK = 0 || exec hold pid
		trap \"touch told; await-file go; exit 1\" TERM; hold first & wait") &&
	eventually test -s pid -a -s first && leader=$(flux getattr broker.pid) &&
	silent=$(broker_pid 1) && kill -STOP $silent && eventually test -e told &&
	kill -KILL $leader $(cat program) && kill -CONT $silent &&
	test_expect_code 137 await_instance && touch go && alive pid && restart &&
	flux job wait-event $id clean && eventually gone pid &&
	prints "FAILED node-failure" field "{result} {exception.type}" $id
'

test_expect_success 'a time limit still holds' '
	begin &&
	id=$(flux submit -t3s hold pid) && eventually test -s pid &&
	crash && restart &&
	flux job wait-event $id clean && prints TIMEOUT field {result} $id && gone pid
'

test_expect_success 'a prolog runs again only if it had not finished' '
	cat >"$SHARNESS_TRASH_DIRECTORY/site.toml" <<-\END &&
	[job-manager.prolog]
	command = ["sh", "-c", "echo $FLUX_JOB_ID >>prologs; test ! -e block || exec hold stuck"]
	END
	begin -c ../site.toml &&
	first=$(flux submit sh -c "hold pid") && eventually test -s pid &&
	touch block && second=$(flux submit sh -c "echo >>ran") &&
	eventually test -s stuck && crash && rm block && restart &&
	flux job status $second && has_lines 1 ran &&
	prints "$first $second $second" cat prologs && alive pid &&
	{ kill $(cat stuck) || :; }
'

test_expect_success 'a nested instance goes on with its jobs' '
	begin &&
	id=$(flux batch -n1 --output=out --wrap "flux run sh -c \"touch up; await-file go\"; flux run echo done") &&
	eventually test -e up && crash && restart && touch go &&
	flux job status $id && prints done cat out
'

test_expect_success 'with no broker for the grace period, all is ended' '
	begin -s2 -Sbroker.grace-period=0.2s && old=$(flux getattr rundir) &&
	id=$(flux submit -N2 hold pids) && eventually has_lines 2 pids &&
	for task in $(cat pids); do parent_of $(parent_of $task); done >shells &&
	crash && through pids && through shells && test ! -e "$old" && restart &&
	flux job wait-event $id clean &&
	prints "FAILED node-failure" field "{result} {exception.type}" $id &&
	has_lines 2 pids
'

test_expect_success 'a copy of the folder leaves the jobs of the original alone' '
	begin && id=$(flux submit hold pid) && eventually test -s pid &&
	crash && cp -R state copy &&
	flux start -Sstatedir=copy flux job wait-event $id clean &&
	restart && alive pid && has_lines 1 pid && prints RUN field {state} $id &&
	stop_instance && gone pid
'

test_done
