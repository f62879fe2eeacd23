#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='MPI across hosts that share no memory'
program=mpi-check cluster='2 --ssh'
. "$(dirname "$0")/mpi.sh"

feature_needs=CLUSTER

received() {
	cat /sys/class/net/eth0/statistics/rx_bytes
}

# The ring brings 1 MiB to this host, and it must come over the link.
feature 'Several hosts' yes '
	before=$(received) &&
	prints_sorted "0/4/2 1/4/2 2/4/2 3/4/2" run -N2 -n4 mpi-check &&
	test $(($(received) - before)) -gt 1000000
' 'may not exit' '
	before=$(received) &&
	flux submit -N2 -n4 --output=out stdbuf -oL mpi-check &&
	eventually has_lines 4 out &&
	prints_sorted "0/4/2 1/4/2 2/4/2 3/4/2" cat out &&
	test $(($(received) - before)) -gt 1000000
'

test_done
