#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Backfill, and the estimate of a start'
. "$(dirname "$0")/lib.sh"
. "$test_source/simulated.sh"
rerun_inside --conf=fake-resources.nnodes=4

estimate() {
	field '{annotations.sched.t_estimate}' "$1"
}

# configure JSON: sets [sched] until the end of the test.
configure() {
	flux config get >old.json &&
		test_when_finished 'flux config load old.json' &&
		jq ".sched = $1" old.json | flux config load
}

test_expect_success 'a job passes the first only if it ends before that starts' '
	test_when_finished cancel_all &&
	running=$(fill -N3 -t 1h) &&
	first=$(pretend -N4) &&
	prints "SCHED SCHED SCHED RUN" states $first \
		$(pretend -N1) $(pretend -N1 -t 2h) $(pretend -N1 -t 30m) &&
	same "$(estimate $first)" "$(field {expiration} $running)"
'

test_expect_success 'a job of any length may have what the first can spare' '
	test_when_finished cancel_all &&
	running=$(fill -N2 -t 1h) &&
	first=$(pretend -N3) && spare=$(pretend -N1) && extra=$(pretend -N1) &&
	prints "SCHED RUN SCHED" states $first $spare $extra &&
	flux cancel $running &&
	flux job wait-event $first start
'

test_expect_success 'flux jobs and flux job why show the estimate' '
	test_when_finished cancel_all &&
	running=$(fill -N4 -t 1h) && first=$(pretend -N1) && next=$(pretend -N1) &&
	end=$(field {expiration} $running) &&
	field {contextual_info} $first | grep -E "^eta:5[0-9].*m" &&
	flux job why $first | grep "start by $(date -d @$end "+%F %T")" &&
	flux job why $next | grep "$next may start sooner if it fits" &&
	flux jobs --json $next | jq -e ".annotations.sched.t_estimate == null"
'

test_expect_success 'the estimate follows the queue and the time limits' '
	test_when_finished cancel_all &&
	early=$(fill -N2 -t 1h) && late=$(fill -N2 -t 2h) &&
	wide=$(pretend -N4) && narrow=$(pretend -N2) &&
	same "$(estimate $wide)" "$(field {expiration} $late)" &&
	flux update $early duration=3h &&
	same "$(estimate $wide)" "$(field {expiration} $early)" &&
	flux job urgency $narrow 20 &&
	same "$(estimate $wide)" "" &&
	same "$(estimate $narrow)" "$(field {expiration} $late)" &&
	flux cancel $late && flux job wait-event $narrow start &&
	same "$(estimate $narrow)" ""
'

test_expect_success 'behind a job with no limit there is no estimate, and none passes' '
	test_when_finished cancel_all &&
	fill -N3 && first=$(pretend -N4) &&
	prints SCHED states $(pretend -N1 -t 1m) &&
	same "$(estimate $first)" "" &&
	flux job why $first | grep "no estimate.*no time limit"
'

test_expect_success 'a job that has passed cannot be lengthened into the way' '
	test_when_finished cancel_all &&
	fill -N3 -t 1h && first=$(pretend -N4) && short=$(fill -N1 -t 10m) &&
	flux update $short duration=30m &&
	refuses "started ahead of $first, and would delay it" \
		flux update $short duration=2h &&
	prints 1800.0 field {duration} $short
'

test_expect_success 'under fcfs no job passes, until that is changed' '
	test_when_finished cancel_all &&
	configure "{\"queue-policy\": \"fcfs\"}" &&
	fill -N3 -t 1h && first=$(pretend -N4) && short=$(pretend -N1 -t 10m) &&
	prints "SCHED SCHED" states $first $short &&
	flux config load old.json &&
	flux job wait-event $short start
'

test_expect_success 'queue-depth bounds how far back it looks' '
	test_when_finished cancel_all &&
	configure "{\"queue-depth\": 2}" &&
	fill -N3 -t 1h && pretend --cc=1-3 -N4 >wide &&
	short=$(pretend -N1 -t 10m) &&
	prints SCHED states $short &&
	flux cancel $(tail -n1 wide) &&
	flux job wait-event $short start
'

test_expect_success 'a bad setting is refused, with the choices' '
	refuses "sched.queue-policy: must be .easy.* or .fcfs" \
		flux start --conf=sched.queue-policy=fifo true &&
	refuses "sched.queue-depth: must be a number" \
		flux start --conf=sched.queue-depth=0 true &&
	refuses "did you mean .queue-policy" \
		flux start --conf=sched.queue_policy=fcfs true
'

test_expect_success 'the scheduler is removed and loaded under running jobs' '
	test_when_finished cancel_all &&
	kept=$(fill -N2 -t 1h) && ended=$(fill -N2 -t 2h) &&
	flux module remove sched &&
	flux cancel $ended && flux job wait-event $ended clean &&
	wide=$(pretend -N4) && short=$(pretend -N2 -t 10m) &&
	prints "RUN SCHED SCHED" states $kept $wide $short &&
	flux module load sched &&
	prints "RUN SCHED RUN" states $kept $wide $short &&
	prints "$(share $ended)" share $short &&
	same "$(estimate $wide)" "$(field {expiration} $kept)"
'

test_done
