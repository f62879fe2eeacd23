#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='However an instance ends, it leaves no process and no file'
. "$(dirname "$0")/lib.sh"

mkdir tmp
export TMPDIR="$PWD/tmp"

# Starts an instance with a running job, a waiting one and a remote command, and
# lists all of its processes in the file "all".
start_busy_instance() {
	rm -f tasks &&
		start_instance "$@" &&
		size=$(flux getattr size) &&
		flux submit -N"$size" sh -c 'hold tasks & hold tasks' &&
		flux submit -N"$size" touch never &&
		background flux exec -n hold tasks &&
		eventually has_lines $((3 * size)) tasks &&
		family "${instance:?}" >all
}

nothing_is_left() {
	gone all && prints "" ls -A tmp && test ! -e never
}

test_expect_success 'when the command ends, flux start waits for the rest' '
	start_busy_instance -s4 -Stbon.topo=kary:2 &&
	stop_instance &&
	nothing_is_left
'

test_expect_success 'the same goes for a broker alone' '
	start_busy_instance &&
	stop_instance &&
	nothing_is_left
'

for pair in HUP:129 INT:130 TERM:143; do
	test_expect_success "SIG${pair%:*} goes to the command, and all ends" '
		start_busy_instance -s2 &&
		kill -${pair%:*} $instance &&
		test_expect_code ${pair#*:} await_instance &&
		nothing_is_left
	'
done

test_expect_success 'a command that catches a signal chooses the status' '
	background flux start -s2 sh -c "trap \"exit 5\" TERM; hold ready & wait" &&
	eventually has_lines 1 ready &&
	kill $! &&
	test_expect_code 5 wait $! &&
	gone ready
'

test_expect_success 'a daemon that the command started is ended' '
	flux start sh -c "setsid hold daemon & until test -s daemon; do :; done" &&
	gone daemon
'

test_expect_success 'SIGKILL of flux start leaves nothing' '
	start_busy_instance -s3 &&
	kill -KILL $instance &&
	test_expect_code 137 await_instance &&
	eventually nothing_is_left
'

test_expect_success 'SIGKILL of rank 0 leaves nothing' '
	start_busy_instance -s3 &&
	kill -KILL $(broker_pid 0) &&
	test_expect_code 137 await_instance &&
	grep "rank 0" instance.err &&
	nothing_is_left
'

test_expect_success 'by default, the death of any broker ends the instance' '
	start_busy_instance -s3 --test-exit-timeout=0.1s &&
	kill -KILL $(broker_pid 2) &&
	test_expect_code 143 await_instance &&
	grep "rank 2" instance.err &&
	nothing_is_left
'

test_expect_success 'with --test-exit-mode=leader, it carries on' '
	start_busy_instance -s3 --test-exit-mode=leader --test-exit-timeout=0.1s &&
	kill -KILL $(broker_pid 2) &&
	eventually prints 2 flux resource list -s down -no "{ranks}" &&
	cancel_all &&
	prints_sorted "0 1" flux run -N2 flux getattr rank &&
	stop_instance &&
	nothing_is_left
'

# What its command has started is then out of anyone's reach.
test_expect_success 'SIGKILL of a broker alone leaves nothing of its own' '
	start_busy_instance &&
	grep -vxFf program all >own && mv own all &&
	kill -KILL $instance &&
	kill $(cat program) &&
	test_expect_code 137 await_instance &&
	eventually nothing_is_left
'

test_done
