#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='flux job last, purge, timeleft and taskmap'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts='n[0-1]'

test_expect_success 'last slices the jobs, active or not, with the latest first' '
	refuses "empty" flux job last &&
	a=$(flux submit --wait true) &&
	b=$(flux submit --urgency=0 true) &&
	c=$(flux submit --wait true) &&
	prints "$c" flux job last &&
	prints "$c $b" flux job last 2 &&
	prints "$a" flux job last "[-1:]" &&
	prints "$a $b $c" flux job last "[::-1]" &&
	refuses "not a slice" flux job last "[1]" &&
	refuses "neither" flux job last many
'

test_expect_success 'without --force, purge only counts' '
	prints "use --force to purge 1 of 2 inactive jobs" flux job purge --num-limit=1 &&
	prints "use --force to purge 2 of 2 inactive jobs" flux job purge --age-limit=0 &&
	prints "use --force to purge 1 of 2 inactive jobs" flux job purge $a &&
	prints "purged 0 inactive jobs, 2 remaining" flux job purge -f &&
	prints "purged 0 inactive jobs, 2 remaining" flux job purge -f --age-limit=inf
'

test_expect_success 'purge takes the first to end, and no active job' '
	prints "purged 1 inactive jobs, 1 remaining" flux job purge -f --num-limit=1 &&
	prints "$c $b" flux job last 9 &&
	refuses "no such job" flux job eventlog $a &&
	refuses "no such job" flux job purge -f $a &&
	refuses "is active" flux job purge -f $b &&
	test_expect_code 1 flux job purge -f $b $c &&
	prints "0 running, 0 completed, 0 failed, 1 pending, 2 inactive purged" \
		flux jobs --stats-only
'

test_expect_success 'the rest of an ensemble keeps the jobspec that it shares' '
	V=kept flux submit --cc=1-2 --urgency=0 printenv V >ids &&
	flux cancel $(head -n1 ids) &&
	flux job purge -f --num-limit=0 &&
	id=$(tail -n1 ids) &&
	flux job urgency $id 16 &&
	flux job status $id &&
	flux job info $id jobspec | jq -e ".attributes.system.environment.V == \"kept\""
'

test_expect_success 'more jobs than one batch are all purged' '
	flux submit --cc=1-4000 --urgency=0 --quiet true &&
	cancel_all &&
	prints "purged 4001 inactive jobs, 1 remaining" flux job purge -f --num-limit=1
'

test_expect_success 'timeleft is about a job, the enclosing job, or the instance' '
	id=$(occupy -t1h) &&
	left=$(flux job timeleft $id) && test $left -gt 3000 && test $left -le 3600 &&
	flux job timeleft -H $id | grep -E "^(1h|[0-9.]+m)$" &&
	flux cancel $id && flux job wait-event $id clean &&
	prints 0 flux job timeleft $id &&
	prints 4294967295 flux job timeleft &&
	prints infinity flux run flux job timeleft -H &&
	test $(flux run -t1h flux job timeleft) -le 3600 &&
	test $(flux run -t1h flux start flux job timeleft) -le 3600 &&
	refuses "not started" flux job timeleft $(flux submit --urgency=0 true)
'

test_expect_success 'taskmap says where the tasks of a job ran' '
	id=$(flux submit -N2 -n5 --taskmap=cyclic \
		sh -c "echo \$FLUX_TASK_RANK: \$(flux getattr rank)") &&
	prints "0,2,4;1,3" flux job taskmap --to=raw $id &&
	prints "$(flux job attach $id | sort | paste -sd" ")" \
		flux job taskmap --to=multiline $id &&
	prints "n0: 0,2,4 n1: 1,3" flux job taskmap --to=hosts $id &&
	prints n1 flux job taskmap --hostname=3 $id &&
	prints 3 flux job taskmap --ntasks=0 $id &&
	id=$(flux submit --urgency=0 true) && flux cancel $id &&
	refuses "never started" flux job taskmap $id
'

test_expect_success 'taskmap converts a map' '
	prints "[[0,2,1,2]]" flux job taskmap "0,2;1,3" &&
	prints "(vector,(0,2,1),(0,2,1))" flux job taskmap --to=pmi "[[0,2,1,2]]" &&
	prints "0-1,4-5" flux job taskmap --taskids=0 "[[0,2,2,2]]" &&
	prints 1 flux job taskmap --nodeid=1 "0;1" &&
	refuses "no task 9: the map has 2 tasks" flux job taskmap --nodeid=9 "0;1" &&
	refuses "job id" flux job taskmap --to=hosts "0;1" &&
	refuses "one option" flux job taskmap --to=raw --nodeid=0 "0;1"
'

test_done
