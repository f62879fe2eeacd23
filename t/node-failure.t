#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Losing a broker'
. "$(dirname "$0")/lib.sh"

# Starts five brokers: 1 and 2 below 0, and 3 and 4 below 1.  Each has a job of
# its own, whose id is in job.RANK and whose pid is in pid.RANK.
start_tree() {
	rm -f job.* pid.* &&
		start_instance -s5 -Stbon.topo=kary:2 --test-hosts='n[0-4]' \
			--test-exit-mode=leader "$@" &&
		flux submit --cc=0-4 -N1 sh -c '
			rank=$(flux getattr rank)
			echo $FLUX_JOB_ID >job.$rank
			hold pid.$rank' &&
		for rank in 0 1 2 3 4; do
			eventually has_lines 1 pid.$rank || return
		done
}

# lost RANK...: their jobs fail, and their tasks end.
lost() {
	for rank; do
		test_expect_code 9 flux job status -e9 "$(cat "job.$rank")" &&
			prints "FAILED node-failure" \
				field '{result} {exception.type}' "$(cat "job.$rank")" &&
			eventually gone "pid.$rank" || return
	done
}

# spared RANK...
spared() {
	for rank; do
		prints RUN field '{state}' "$(cat "job.$rank")" &&
			alive "pid.$rank" || return
	done
}

test_expect_success 'a killed leaf fails its own job, and goes down' '
	start_tree &&
	kill -KILL $(broker_pid 4) &&
	lost 4 &&
	spared 0 1 2 3 &&
	prints 4 down &&
	field "{exception.note}" $(cat job.4) | grep n4 &&
	flux dmesg | grep "lost.*rank 4" &&
	flux overlay status >out &&
	grep "0 n0: degraded" out &&
	grep "4 n4: lost" out &&
	grep "2 n2: full" out &&
	wire-check.py fails EHOSTUNREACH broker.ping 4 &&
	refuses "No route" flux ping -c1 4 &&
	refuses "rank 4" flux exec -r4 true &&
	cancel_all &&
	prints_sorted "0 1 2 3" flux run -N4 flux getattr rank &&
	stop_instance
'

test_expect_success 'a killed inner broker fails only its own' '
	start_tree &&
	kill -KILL $(broker_pid 1) &&
	lost 1 &&
	eventually flux exec -r3-4 true &&
	spared 0 2 3 4 &&
	prints 1 down &&
	stop_instance
'

test_expect_success 'those beyond it that do not come back are lost too' '
	start_tree -Stbon.timeout=3s &&
	inner=$(broker_pid 1) && leaf=$(broker_pid 3) &&
	kill -STOP $inner && kill -KILL $leaf $inner &&
	lost 1 3 &&
	spared 0 2 4 &&
	prints 1,3 down &&
	stop_instance
'

test_expect_success 'a broker that is told to stop does the same' '
	start_tree &&
	kill -TERM $(broker_pid 2) &&
	test_expect_code 9 flux job status -e9 $(cat job.2) &&
	eventually prints 2 down &&
	gone pid.2 &&
	spared 0 1 3 4 &&
	stop_instance
'

test_expect_success 'a job on several nodes ends on all when one is lost' '
	start_instance -s4 -Stbon.topo=kary:2 --test-exit-mode=leader &&
	victim=$(broker_pid 3) &&
	background flux run -N4 hold wide 2>err &&
	eventually has_lines 4 wide &&
	kill -KILL $victim &&
	! wait $! &&
	grep type=node-failure err &&
	eventually gone wide &&
	prints 0-2 flux resource list -s free -no "{ranks}" &&
	stop_instance
'

test_expect_success 'a waiting job that needs the lost node blocks no other' '
	start_tree &&
	wide=$(flux submit -N5 touch never) &&
	narrow=$(flux submit -N1 true) &&
	kill -KILL $(broker_pid 4) &&
	flux cancel $(cat job.0) &&
	flux job status $narrow &&
	field "{result} {exception.note}" $wide | grep "^FAILED.*unsatisfiable" &&
	test ! -e never &&
	stop_instance
'

test_expect_success 'a silent broker is lost after tbon.timeout' '
	start_tree -Stbon.timeout=4s &&
	broker_pid 2 >silent &&
	kill -STOP $(cat silent) &&
	wire-check.py fails EHOSTUNREACH broker.ping 2 &&
	flux job wait-event $(cat job.2) clean &&
	prints 2 down &&
	lost 2 &&
	kill -CONT $(cat silent) &&
	spared 0 1 3 4 &&
	stop_instance
'

test_expect_success 'a broker that never starts fails the start' '
	test_must_fail flux start -s3 \
		--wrap="sh,-c,test \$PMI_RANK != 2 && exec \"\$@\",-" touch ran &&
	test ! -e ran
'

test_done
