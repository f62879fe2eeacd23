#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Running commands beside the brokers, and reading their log'
. "$(dirname "$0")/lib.sh"
rerun_inside -s4 -Stbon.topo=kary:2

test_expect_success 'exec runs on every rank, or on those chosen' '
	prints_sorted "0 1 2 3" flux exec flux getattr rank &&
	prints_sorted "1: 1 3: 3" flux exec -l -r 1,3 flux getattr rank &&
	prints_sorted "0 3" flux exec -x 1-2 flux getattr rank
'

test_expect_success 'it is not a job' '
	test_when_finished cancel_all &&
	prints "" flux jobs -ano "{id}" &&
	occupy -N4 &&
	prints unset flux exec -r3 sh -c "echo \${FLUX_JOB_ID-unset}"
'

test_expect_success 'arguments, environment and directory arrive unchanged' '
	odd=$(printf "a \$b\351") &&
	mkdir "$odd" &&
	prints "[][$odd]" flux exec -r3 printf "[%s]" "" "$odd" &&
	prints "$odd" env V="$odd" flux exec -r3 printenv V &&
	prints "$PWD/$odd" flux exec -r3 -d "$odd" pwd
'

test_expect_success 'streams are exact and separate' '
	seq 1000000 | tr "1\n" "\377\0" >in &&
	flux exec -r3 cat <in | cmp - in &&
	flux exec -r3 sh -c "cat >&2" <in 2>err &&
	cmp in err &&
	prints "$(cksum <in) $(cksum <in)" flux exec -r0,3 cksum <in &&
	prints 0 flux exec -n -r3 wc -c <in
'

test_expect_success 'the status is the worst, and failures are named' '
	test_expect_code 3 flux exec sh -c "exit \$(flux getattr rank)" 2>err &&
	grep 3 err &&
	test_expect_code 137 flux exec -r1 sh -c "kill -9 \$\$" &&
	test_expect_code 127 flux exec no-such-program
'

test_expect_success 'SIGINT reaches every rank' '
	background flux exec sh -c "echo up; exec hold interrupted" >up &&
	eventually has_lines 4 up && eventually has_lines 4 interrupted &&
	kill -INT $! &&
	test_expect_code 130 wait $! &&
	gone interrupted
'

test_expect_success 'even one that starts its command after the signal' '
	slow=$(flux exec -r3 flux getattr broker.pid) &&
	test_when_finished "kill -CONT $slow" && kill -STOP $slow &&
	background flux exec -r0,3 sh -c "echo up; exec sleep 300" >first 2>err &&
	eventually has_lines 1 first && kill -INT $! &&
	eventually grep -q "rank 0 was killed" err && kill -CONT $slow &&
	eventually grep -q "rank 3 was killed by signal 2" err &&
	test_expect_code 130 wait $!
'

test_expect_success 'commands end when their client is killed' '
	background flux exec hold orphaned &&
	eventually has_lines 4 orphaned &&
	kill -KILL $! &&
	eventually gone orphaned
'

test_expect_success 'exec refuses what cannot be done' '
	refuses "no rank 4" flux exec -r 3-4 true &&
	refuses "no rank" flux exec -x 0-3 true &&
	refuses "x" flux exec -r x true &&
	refuses /no/such/dir flux exec -r1 -d /no/such/dir true
'

test_expect_success 'dmesg shows the start-up of the broker, in order' '
	flux dmesg >out &&
	grep -E "^[0-9-]+T[0-9:.]+Z broker\.info\[0\]: " out &&
	prints "init quorum run" sed -n "s/.*\[0\]: entering the phase //p" out &&
	flux exec -r3 flux dmesg | grep -F "[3]: "
'

test_expect_success 'dmesg follows, and clears' '
	background flux dmesg --follow >followed &&
	eventually grep -q "phase run" followed &&
	flux submit --wait -o output.limit=1K seq 100000 &&
	eventually grep -q output.limit followed &&
	kill $! &&
	flux dmesg --read-clear | grep output.limit &&
	prints "" flux dmesg
'

test_expect_success 'log-filename keeps the log' '
	flux start -s2 -Slog-filename=log true &&
	grep "\[0\]: entering the phase shutdown" log
'

test_done
