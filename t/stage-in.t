#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Extracting archives before the tasks of a job start'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 -Stbon.timeout=300

test_expect_success 'stage-in fills the folder of the job on each node' '
	mkdir -p tree many && : >tree/none && : >many/11 && : >many/12 &&
	head -c 30000000 /dev/urandom >tree/big &&
	flux archive create tree/none &&
	flux archive create -n one -C many . && flux archive create -n two many &&
	echo input | flux run -N2 -n4 -o stage-in \
		sh -c "cat && cd \$FLUX_JOB_TMPDIR && ls tree" >got &&
	prints_sorted "input input input input none none none none" cat got &&
	prints "12 many" flux run -o stage-in.names=one,two -o "stage-in.pattern=*12" \
		sh -c "ls \$FLUX_JOB_TMPDIR"
'

test_expect_success 'stage-in takes a destination, which nodes may share' '
	mkdir own shared &&
	flux run -o stage-in.destination=local:own test -f own/tree/none &&
	flux archive create -n big -C tree big &&
	flux run -N2 -o stage-in.names=big -o stage-in.destination=global:shared \
		cmp tree/big shared/big
'

test_expect_success 'if stage-in fails, the job says why and runs no task' '
	test_must_fail flux run -N2 -o stage-in.names=main,lost touch ran 2>err &&
	grep "stage-in on .*: there is no archive .lost." err &&
	test_must_fail flux run -N2 -o stage-in.destination=global:lost touch ran 2>err &&
	grep "cannot enter lost" err &&
	test ! -e ran
'

# With its broker stopped, the second node never comes to the barrier.
is_staging() {
	pgrep -f -- "archive stage .*--barrier=stage-in-$(flux job id "$1")-" >stagers
}

test_expect_success 'a job can be cancelled while it stages in' '
	other=$(broker_pid 1) && kill -STOP $other &&
	test_when_finished "kill -CONT $other" &&
	id=$(flux submit -N2 -o stage-in touch ran) && eventually is_staging $id &&
	flux cancel $id && eventually gone stagers &&
	kill -CONT $other && flux job wait-event $id clean &&
	prints CANCELED field "{result}" $id && test ! -e ran
'

test_expect_success 'what Makeflow sends works' '
	mkdir work && echo 20 >work/a && echo 22 >work/b &&
	flux archive remove -f &&
	flux archive create --append -C work a &&
	flux archive create --append -C "$PWD/work" b &&
	id=$(flux submit -o stage-in --flags=waitable --nodes=1 --cores=1 \
		--gpus-per-node=0 sh -c "cd \$FLUX_JOB_TMPDIR && cat a b >\"$PWD/sum\"" |
		flux job id --to=dec) &&
	same "$(flux job wait | flux job id --to=dec)" $id &&
	flux jobs --json $id | jq -e ".success and .returncode == 0" &&
	prints "20 22" cat sum
'

test_done
