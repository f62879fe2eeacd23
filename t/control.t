#!/bin/sh
# shellcheck disable=SC2016,SC2119 source-path=SCRIPTDIR
test_description='Waiting for jobs, and changing them: wait, urgency, update, raise, memo'
. "$(dirname "$0")/lib.sh"
rerun_inside

test_expect_success 'any job can be waited for by id' '
	prints "" flux job wait "$(flux submit true)" &&
	id=$(flux submit sh -c "exit 7") &&
	test_expect_code 1 flux job wait $id 2>err && grep "exit code 7" err &&
	test_expect_code 1 flux job wait $id &&
	test_expect_code 2 flux job wait f2kfq9Uw &&
	test_expect_code 2 flux job wait "not an id"
'

test_expect_success 'with no id, each waitable job comes once, and no other' '
	test_when_finished cancel_all && held true &&
	flux submit --cc=1-3 --flags=waitable true >ids &&
	flux job wait "$(head -1 ids)" &&
	flux job wait >waited && flux job wait >>waited &&
	same "$(joined <waited)" "$(sed 1d ids | joined)" &&
	test_expect_code 2 flux job wait 2>err && grep "no more waitable" err
'

test_expect_success 'of two who wait for one job, the other is told' '
	id=$(held --flags=waitable true) &&
	{ flux job wait >first 2>&1 & first=$!; } && { flux job wait >second 2>&1 & second=$!; } &&
	flux job urgency $id default && { wait $first $second || :; } &&
	same "$(cat first second | grep -c "^$id")" 1 && grep "no more waitable" first second
'

test_expect_success '--all names the failures' '
	flux job wait --all &&
	flux submit --flags=waitable true && id=$(held --flags=waitable true) &&
	flux cancel -m "no need" $id &&
	test_expect_code 1 flux job wait --all 2>err &&
	prints "$id: Fatal exception type=cancel no need" cat err
'

test_expect_success 'urgency reorders the queue, and equals go by age' '
	busy=$(occupy -N1 -x) &&
	flux submit --cc=1-4 -N1 -x sh -c "echo {cc} >>order" >ids &&
	flux job urgency "$(sed -n 1p ids)" hold &&
	flux job urgency "$(sed -n 3p ids)" expedite &&
	flux job urgency -v "$(sed -n 1p ids)" default 2>err && grep "job held" err &&
	flux job urgency "$(sed -n 2p ids)" 3 &&
	prints "3 3" field "{urgency} {priority}" "$(sed -n 2p ids)" &&
	refuses "once resources are allocated" flux job urgency $busy 5 &&
	refuses "not an urgency" flux job urgency $busy 32 &&
	flux cancel $busy && xargs flux job status <ids &&
	prints "3 1 4 2" cat order
'

test_expect_success 'an update changes one copy of an ensemble' '
	held --cc=1-2 -t10 echo {cc} >ids && id=$(head -1 ids) &&
	flux update $id duration=+5m name=renamed &&
	prints "renamed 900 echo 600" xargs flux jobs -no "{name} {duration:.0f}" <ids &&
	flux job wait-event $id jobspec-update &&
	flux job urgency $id default && prints 1 flux job attach $id && cancel_all
'

test_expect_success 'an update is made whole or not at all' '
	id=$(held true) && test_when_finished cancel_all &&
	refuses "system.cwd not supported" flux update $id name=new cwd=/ &&
	refuses "nope" flux update $id name=new queue=nope &&
	refuses "no time limit" flux update $id duration=+1m &&
	test_expect_code 2 flux update $id name &&
	flux update -n $id duration=1:00:00 | grep 3600 &&
	flux update -n $id duration=1h | jq -e ".[\"attributes.system.duration\"] == 3600" &&
	prints "true 0" field "{name} {duration:.0f}" $id
'

test_expect_success 'the time limit of a running job can be moved, or lifted' '
	id=$(occupy -t1h) &&
	refuses "in the past" flux update $id duration=0.0001 &&
	flux update $id duration=inf &&
	flux job info $id R | jq -e "(.execution.expiration // 0) == 0" &&
	flux update $id duration="$(($(field {runtime:.0f} $id) + 3))" &&
	test_expect_code 142 flux job status $id &&
	refuses inactive flux update $id duration=1h
'

test_expect_success 'raise takes ids, and then a note' '
	a=$(occupy) && b=$(held true) &&
	flux job raise -s3 -t mild $a just so &&
	flux job wait-event -m note="just so" $a exception && prints RUN field {state} $a &&
	flux job raise -t fatal $a $b -- 42 is why &&
	flux job wait-event $a clean &&
	prints "fatal 42 is why" field "{exception.type} {exception.note}" $b
'

test_expect_success 'killall and raiseall only count without --force' '
	running=$(occupy) && pending=$(held true) &&
	flux job killall 2>err && grep "matched 1 jobs" err &&
	flux job raiseall -s0 oops 2>err && grep "matched 2 jobs" err &&
	flux job killall -f -u 54321 && flux cancel -u 54321 && prints RUN field {state} $running &&
	flux job killall -f -s USR1 && test_expect_code 138 flux job status $running &&
	flux job raiseall -f -s0 -S pending oops &&
	prints oops field {exception.type} $pending
'

test_expect_success 'flux job cancel is flux cancel' '
	id=$(held true) && flux job cancel $id && prints CANCELED field {result} $id
'

test_expect_success 'memos are merged' '
	id=$(held true) && test_when_finished cancel_all &&
	flux job memo $id a.b=1 c=text gone=1 && flux job memo $id a.d=2 gone=null &&
	flux jobs --json $id | jq -e ".annotations.user == {a: {b: 1, d: 2}, c: \"text\"}"
'

# journal REQUEST COUNT
journal() {
	python3 "$test_source/lib/journal.py" "$@"
}

test_expect_success 'the journal has the past of each job, and then what happens' '
	start_instance &&
	old=$(flux submit --cc=7 --wait echo {cc} | flux job id) &&
	new=$(held true | flux job id) &&
	prints "$new submit true live" journal "{\"allow\": {\"submit\": 1}}" 0 &&
	{ journal "{\"full\": true}" 1 >out & reader=$!; } &&
	eventually grep -q live out && flux job urgency $new default && wait $reader &&
	grep "^$old submit echo 7$" out && grep "^$new alloc 0$" out &&
	for id in $old $new; do
		same "$(grep ^$id out | cut -d" " -f2 | paste -sd" ")" "$(events $id)" || return
	done
'

test_expect_success 'an urgency is named in any case' '
	id=$(flux submit --urgency=HOLD true) && flux job urgency $id Expedite &&
	flux job status $id && refuses "not supported" flux job list
'

test_expect_success 'results read as in flux-core' '
	bad=$(flux submit sh -c "exit 3") && held=$(flux submit --urgency=0 true) &&
	flux cancel $held && test_expect_code 3 flux job status --json $bad $held >out &&
	prints "2,768, 4,,cancel" jq -r "[.result, .waitstatus, .exception_type] | join(\",\")" out &&
	flux job eventlog $bad | grep " finish status=768$" &&
	flux job eventlog $held | grep " exception .* userid=$(id -u)$"
'

test_expect_success 'guest.output counts the tasks that there were' '
	flux run -N1 --tasks-per-node=3 true &&
	flux job eventlog -p output "$(flux job last)" | grep "rank=.0-2. eof"
'

test_done
