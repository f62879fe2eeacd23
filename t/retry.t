#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='--retry runs a failed job again'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

third_time='echo $FLUX_JOB_ATTEMPT; test $FLUX_JOB_ATTEMPT = 2'

test_expect_success 'until it succeeds, with the output of every attempt' '
	prints "0 1 2" flux run --retry=5 sh -c "$third_time" 2>err &&
	grep "attempt 1 failed.*exit code 1" err &&
	prints "COMPLETED 0" field "{result} {returncode}" "$(flux job last)"
'

test_expect_success 'its eventlog tells of one run' '
	same "$(events "$(flux job last)")" \
		"submit validate depend priority alloc start exception exception finish release free clean"
'

test_expect_success 'or until none is left, and the last status is its own' '
	test_expect_code 11 flux run --retry=1 sh -c "exit 1\$FLUX_JOB_ATTEMPT" &&
	test_expect_code 10 flux run --retry=0 sh -c "exit 1\$FLUX_JOB_ATTEMPT" &&
	test_expect_code 127 flux run --retry=2 ./absent
'

test_expect_success 'a time limit, and one task that brings down the rest, are failures too' '
	flux run --retry=1 -t2s sh -c "test \$FLUX_JOB_ATTEMPT = 1 || exec sleep 300" &&
	flux run --retry=1 -N2 -o exit-on-error \
		sh -c "case \$FLUX_JOB_ATTEMPT\$FLUX_TASK_RANK in 00) exec sleep 300;; 01) exit 3;; esac"
'

test_expect_success 'a cancelled job is not retried' '
	id=$(flux submit --retry=3 hold pids) && eventually has_lines 1 pids &&
	flux cancel $id && flux job wait-event $id clean &&
	prints CANCELED field {result} $id && has_lines 1 pids
'

test_expect_success 'nor one that is cancelled between two attempts' '
	id=$(flux submit --retry=3 sh -c "flux queue stop; exit 4") &&
	flux job wait-event $id exception && eventually prints SCHED field {state} $id &&
	flux cancel $id && flux queue start &&
	test_expect_code 4 flux job status $id &&
	same "$(events $id | cut -d" " -f5-)" "alloc start exception exception finish release free clean"
'

test_expect_success 'dependants see only the final result' '
	id=$(flux submit --urgency=hold --retry=2 sh -c "$third_time") &&
	good=$(flux submit --dependency=afterok:$id true) &&
	bad=$(flux submit --dependency=afternotok:$id true) &&
	flux job urgency $id default && flux job status $good &&
	test_expect_code 1 flux job status $bad
'

test_expect_success 'a file gets every attempt, and every attempt the input' '
	echo in | flux run --retry=2 --output=out sh -c "cat; $third_time" &&
	prints "in 0 in 1 in 2" cat out &&
	echo in | flux run --retry=1 -N2 --input=1 -l sh -c "cat; test \$FLUX_JOB_ATTEMPT = 1" >out &&
	prints "1: in 1: in" cat out
'

test_expect_success 'even what the earlier ones did not read' '
	seq 1000000 >long &&
	flux run --retry=3 -N2 sh -c "
		test \$FLUX_JOB_ATTEMPT = 3 && exec cmp - long
		head -c \${FLUX_JOB_ATTEMPT}500000 >/dev/null; false" <long
'

test_expect_success 'input that is too long to keep ends the retries, and says so' '
	head -c 17M /dev/zero |
		test_expect_code 1 flux run --retry=1 sh -c "wc -c; false" >out 2>err &&
	prints 17825792 cat out && grep "will not be retried.*16 MiB" err
'

test_expect_success 'a signal to flux run ends them too' '
	for signal in INT:130 TERM:143; do
		rm -f pids && background flux run --retry=3 hold pids &&
		eventually has_lines 1 pids && kill -${signal%:*} $! &&
		test_expect_code ${signal#*:} wait $! && has_lines 1 pids || return
	done
'

test_expect_success 'with a statedir' '
	prints "0 1 2" flux start -Sstatedir=state flux run --retry=2 sh -c "$third_time" &&
	prints COMPLETED flux start -Sstatedir=state flux jobs -ano {result}
'

test_expect_success 'a bad count is refused' '
	refuses "retries must be" flux submit -S retry=many true
'

test_done
