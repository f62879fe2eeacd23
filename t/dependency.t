#!/bin/sh
# shellcheck disable=SC2016,SC2119 source-path=SCRIPTDIR
test_description='Jobs that wait for other jobs, or for a time'
. "$(dirname "$0")/lib.sh"
rerun_inside

# result ID: waits for the job, and prints how it ended.
result() {
	flux job wait-event -q "$1" clean && field '{result}' "$1"
}

schemes='afterstart afterok afternotok afterexcept afterany'

# met_by ID END...: the schemes that the job meets, once END has ended it.
met_by() {
	target=$1 && shift
	for scheme in $schemes; do
		flux submit --dependency="$scheme:$target" true >"$scheme.id" || return
	done
	"$@" || return
	for scheme in $schemes; do
		test "$(result "$(cat "$scheme.id")")" != COMPLETED || echo "$scheme"
	done
}

# accepted_for ID: the schemes that a new job may still have on it.
accepted_for() {
	for scheme in $schemes; do
		! flux run --dependency="$scheme:$1" true 2>/dev/null || echo "$scheme"
	done
}

# outcome EXPECTED SUBMIT-ARGUMENT...
outcome() {
	met=$1 && shift && id=$(held "$@") &&
		prints "$met" met_by "$id" flux job urgency "$id" default &&
		prints "$met" accepted_for "$id"
}

test_expect_success 'after a success' '
	outcome "afterstart afterok afterany" true
'

test_expect_success 'after a failure' '
	outcome "afterstart afternotok afterany" false
'

test_expect_success 'after a timeout' '
	outcome "afterstart afternotok afterexcept afterany" -t0.2s sleep 300
'

test_expect_success 'after a job that never ran' '
	id=$(held true) &&
	prints afterany met_by $id flux cancel $id &&
	prints afterany accepted_for $id
'

test_expect_success 'afterstart does not wait for the end' '
	id=$(held sleep 300) && test_when_finished cancel_all &&
	early=$(flux submit --dependency=after:$id true) &&
	prints DEPEND field {state} $early &&
	flux job urgency $id default &&
	prints COMPLETED result $early &&
	flux run --dependency=afterstart:$id true
'

test_expect_success 'a job waits for all, and its eventlog says so' '
	a=$(held true) && b=$(held true) &&
	id=$(flux submit --dependency=afterok:$a:$b --dependency=afterok:$a true) &&
	flux job urgency $a default && flux job status $a &&
	prints "DEPEND after-success=$b" field "{state} {dependencies}" $id &&
	flux job urgency $b default && flux job status $id &&
	same "$(events $id | cut -d" " -f1-7)" \
		"submit dependency-add dependency-add validate dependency-remove dependency-remove depend"
'

test_expect_success 'what can never be met is said, before or after' '
	bad=$(held false) && id=$(flux submit --dependency=afterok:$bad true) &&
	flux job urgency $bad default && prints FAILED result $id &&
	field "{exception.type} {exception.note}" $id | grep "^dependency .*job $bad failed" &&
	refuses "afterok: job $bad failed" flux submit --dependency=afterok:$bad true &&
	refuses "f2kfq9Uw: job not found" flux submit --dependency=afterany:f2kfq9Uw true &&
	refuses "did you mean afterok" flux submit --dependency=afterokk:$bad true &&
	refuses "require a job name" flux submit --dependency=singleton true
'

test_expect_success 'a failure runs down a long chain' '
	first=$(held true) && id=$first &&
	for _ in $(seq 200); do
		id=$(flux submit --dependency=afterok:$id true) || return
	done &&
	flux cancel $first && prints FAILED result $id && no_jobs
'

test_expect_success 'an ensemble waits for one job, and one job for an ensemble' '
	gate=$(held true) &&
	flux submit --cc=1-50 --dependency=afterok:$gate touch made.{cc} >ids &&
	last=$(flux submit --dependency=afterok:"$(paste -sd: ids)" sh -c "ls made.* | wc -l") &&
	flux cancel "$(flux submit --dependency=afterok:$gate false)" &&
	flux job urgency $gate default &&
	prints 50 flux job attach $last
'

test_expect_success 'singletons of one name run one at a time, in order' '
	gate=$(held --job-name=one true) &&
	flux submit --cc=1-6 --job-name=one --dependency=singleton \
		sh -c "mkdir lock && echo {cc} >>order && rmdir lock" >ids &&
	flux run --job-name=other --dependency=singleton true &&
	flux cancel "$(sed -n 3p ids)" && test ! -e order &&
	flux job urgency $gate default && flux job status "$(tail -1 ids)" &&
	prints "1 2 4 5 6" cat order
'

test_expect_success 'a begin time is kept, and one in the past is no wait' '
	at=$(($(date +%s) + 2)) &&
	test "$(flux run --dependency=begin-time:$at date +%s)" -ge $at &&
	flux run --dependency=begin-time:1 true &&
	id=$(flux submit --begin-time=+1h true) &&
	prints DEPEND field {state} $id && flux cancel $id &&
	refuses "not a time" flux submit --dependency=begin-time:noon true
'

test_expect_success 'dependencies outlast a restart' '
	flux start -Sstatedir=state sh -ec "
		ended=\$(flux submit --wait true)
		flux submit --urgency=hold true >gate
		flux submit --dependency=afterok:\$ended:\$(cat gate) echo ran >waiter
		flux job urgency \$(cat waiter) 20" &&
	prints "DEPEND 20 ran" flux start -Sstatedir=state sh -ec "
		flux jobs -no \"{state} {urgency}\" $(cat waiter)
		flux job urgency $(cat gate) default
		flux job attach $(cat waiter)"
'

test_expect_success 'and so does one that was met by a job since purged' '
	flux start -Sstatedir=purged sh -ec "
		first=\$(flux submit --urgency=hold true)
		flux submit --urgency=hold true >gate
		flux submit --dependency=afterok:\$first:\$(cat gate) echo ran >waiter
		flux job urgency \$first default
		flux job status \$first
		flux job purge --force \$first" &&
	prints ran flux start -Sstatedir=purged sh -ec "
		flux job urgency $(cat gate) default
		flux job attach $(cat waiter)"
'

test_done
