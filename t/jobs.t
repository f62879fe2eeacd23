#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Listing and inspecting jobs'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts='n[0-1]'

test_expect_success 'with no jobs there is only a header' '
	flux jobs -a >out &&
	has_lines 1 out &&
	grep -E "JOBID +USER +NAME +ST +NTASKS +NNODES +TIME +INFO" out
'

test_expect_success 'jobs are listed as pending, running, then latest first' '
	good=$(flux submit --wait true) &&
	bad=$(flux submit sh -c "exit 3") &&
	test_expect_code 3 flux job status $bad &&
	running=$(occupy -N2) &&
	cancelled=$(flux submit --job-name=dropped true) &&
	flux cancel $cancelled &&
	pending=$(flux submit /bin/date) &&
	prints "$pending $running" flux jobs -no "{id}" &&
	prints "date:S sleep:R dropped:CA sh:F true:CD" \
		flux jobs -ano "{name}:{status_abbrev}" &&
	flux jobs | grep -E "$running .* sleep +R +2 +2 .* n\[0-1\]$"
'

test_expect_success 'filters choose among them' '
	prints $pending flux jobs -f pending -no "{id}" &&
	prints "$running $bad" flux jobs -f running,failed -no "{id}" &&
	prints $cancelled flux jobs -a --name=dropped -no "{id}" &&
	prints "$pending $running" flux jobs -a -c2 -no "{id}" &&
	prints "" flux jobs -a -u 54321 -no "{id}"
'

test_expect_success 'a format sets fields, widths and headers' '
	prints "NAME  |  RC sh    |   3" flux jobs -o "{name:<6}|{returncode:>4}" $bad
'

test_expect_success '--json gives one job, or a list' '
	flux jobs --json $bad >out &&
	prints "FAILED 3" jq -r ".result, .returncode" out &&
	flux jobs -a --json >out &&
	prints 5 jq ".jobs | length" out
'

test_expect_success 'an unknown id does not hide the others' '
	test_must_fail flux jobs -no "{id}" f2 $good >out 2>err &&
	prints $good cat out &&
	grep f2 err
'

test_expect_success 'the eventlog follows RFC 21' '
	prints "submit validate depend priority alloc start finish release free clean" \
		events $bad &&
	flux job eventlog $bad | grep -E "^[0-9]+\.[0-9]{6} finish status=768( |$)" &&
	flux job info $bad eventlog | jq -se "map(.timestamp) | . == sort" &&
	flux job eventlog --time-format=offset $bad | grep "^0.000000 submit"
'

test_expect_success 'job info gives the jobspec and R' '
	flux job info $running jobspec >spec &&
	prints "1 sleep 300" jq -r ".version, .tasks[0].command[]" spec &&
	flux job info $running R >R &&
	prints "0-1 0-3 n[0-1]" jq -r ".execution |
		.R_lite[0].rank, .R_lite[0].children.core, .nodelist[]" R &&
	refuses R flux job info $pending R &&
	refuses no-such-key flux job info $good no-such-key
'

test_expect_success 'wait-event finds an event that is past' '
	flux job wait-event -m status=768 $bad finish | grep "finish status=768" &&
	prints "" flux job wait-event -q $bad clean &&
	flux job wait-event -v $bad depend >out &&
	has_lines 3 out
'

test_expect_success 'wait-event fails if the event does not come' '
	refuses "never" flux job wait-event $cancelled start &&
	refuses "never" flux job wait-event -m status=0 $bad finish &&
	refuses "never" flux job wait-event -c2 $bad finish &&
	refuses "timeout" flux job wait-event -t 0.05 $pending start
'

test_expect_success 'eventlog --follow goes on to the end' '
	background flux job eventlog --follow $pending >followed &&
	eventually grep -q priority followed &&
	flux cancel $running &&
	wait $! &&
	flux job eventlog $pending | test_cmp - followed
'

test_expect_success 'status and attach give the status of a finished job' '
	flux job status $good &&
	test_expect_code 3 flux job status $good $bad $cancelled &&
	test_expect_code 1 flux job status $cancelled &&
	test_expect_code 3 flux job attach $bad &&
	test_expect_code 1 flux job attach $cancelled 2>err &&
	grep type=cancel err
'

test_expect_success 'job id converts between the forms of RFC 19' '
	n=6731191091817518 &&
	prints "$n $n $n $n" flux job id ƒuZZybuNNy fuZZybuNNy \
		0x17e9fb8df16c2e 0017.e9fb.8df1.6c2e &&
	prints fuZZybuNNy flux job id --to=f58 $n &&
	printf "$n\r\n" | prints 0017.e9fb.8df1.6c2e flux job id --to=dothex
'

test_expect_success 'every form names the job' '
	prints "sh sh sh" flux jobs -no "{name}" "ƒ${bad#f}" \
		$(flux job id $bad) $(flux job id --to=hex $bad)
'

test_expect_success 'a name cannot control the terminal' '
	flux submit --wait --job-name="$(printf "a\033[2Jb\nc")" true >id &&
	flux jobs -n $(cat id) >out &&
	has_lines 1 out &&
	! grep "$(printf "\033")" out
'

test_done
