#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Scheduling'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

# cores JOBID...: RANK:CORE for each core that they were given.
cores() {
	for id; do
		flux job info "$id" R
	done | jq -r '
		def ids: split(",")[] | split("-") | map(tonumber) | range(.[0]; .[-1] + 1);
		.execution.R_lite[] | "\(.rank | ids):\(.children.core | ids)"'
}

free_cores() {
	flux resource list -s free -no '{ncores}'
}

test_expect_success 'the cores are those that hwloc finds' '
	prints "2 Nodes, 8 Cores, 0 GPUs" flux resource info &&
	prints "1 Node, 24 Cores, 0 GPUs" \
		env HWLOC_SYNTHETIC="package:2 numa:2 core:6 pu:2" \
		flux start flux resource info
'

test_expect_success 'jobs that run together share no core' '
	test_when_finished cancel_all &&
	{ occupy -N2 -n2 && occupy -c2 && occupy --cc=1-4; } >ids &&
	prints_sorted "0:0 0:1 0:2 0:3 1:0 1:1 1:2 1:3" cores $(cat ids) &&
	prints 0 free_cores
'

test_expect_success 'a job waits for cores, and gets those that are freed' '
	test_when_finished cancel_all &&
	occupy --cc=1-8 >ids &&
	next=$(flux submit sleep 300) &&
	prints SCHED field "{state}" $next &&
	flux cancel $(sed -n 5p ids) &&
	flux job wait-event $next start &&
	prints $(cores $(sed -n 5p ids)) cores $next
'

test_expect_success 'jobs start in the order of submission' '
	flux submit --cc=1-12 -N2 --wait sh -c "
		test \$FLUX_TASK_RANK = 1 || echo {cc} >>order" &&
	seq 12 | test_cmp - order
'

test_expect_success 'a small job does not pass a large one, until that is cancelled' '
	test_when_finished cancel_all &&
	occupy &&
	large=$(flux submit -N2 true) &&
	small=$(flux submit true) &&
	prints SCHED field "{state}" $small &&
	prints 7 free_cores &&
	flux cancel $large &&
	flux job status $small
'

test_expect_success 'an exclusive job avoids a node that is in use' '
	test_when_finished cancel_all &&
	used=$(field "{ranks}" $(occupy)) &&
	prints $((1 - used)) flux run -N1 -n1 -x flux getattr rank
'

test_expect_success 'the cores of a task are on one node' '
	test_when_finished cancel_all &&
	occupy -N2 -n2 -c3 &&
	prints 2 free_cores &&
	prints SCHED field "{state}" $(flux submit -c2 true)
'

test_expect_success 'cores are free by the time that flux run returns' '
	for turn in 1 2 3 4 5; do
		flux run -N2 true && prints 8 free_cores || return
	done
'

test_expect_success 'resource list divides them by state' '
	test_when_finished cancel_all &&
	occupy -N1 &&
	prints "free:1:4:1 allocated:1:4:0 down:0:0:" \
		flux resource list -no "{state}:{nnodes}:{ncores}:{ranks}" &&
	flux resource list | head -n1 | grep -E "STATE +NNODES +NCORES +NGPUS +NODELIST" &&
	prints "1 Node, 4 Cores, 0 GPUs" flux resource info -s free
'

test_expect_success 'a job gets only the nodes that it requires' '
	prints 1 flux run --requires=rank:1 flux getattr rank &&
	prints 1 flux run --requires="host:$(hostname) and not rank:0" flux getattr rank
'

test_expect_success 'a requirement that can never be met is refused, with the reason' '
	refuses "unsatisfiable.*no node meets .ssd." flux submit --requires=ssd true &&
	refuses "has 1 such node meeting .rank:0." \
		flux submit -N2 --requires=rank:0 true &&
	refuses "not a constraint operator" \
		flux submit --setattr=system.constraints="{\"xor\":[]}" true
'

test_expect_success 'a topology that cannot be read is not passed over' '
	refuses "no-such.xml" env -u HWLOC_SYNTHETIC HWLOC_XMLFILE=no-such.xml \
		flux start true
'

test_done
