#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Binding tasks to the real cores of this machine'
. "$(dirname "$0")/lib.sh"
unset HWLOC_SYNTHETIC
rerun_inside -s1

cores=$(flux resource list -s all -no '{ncores}')
if test "$cores" -ge 2; then
	test_set_prereq TWO_CORES
fi

# cpus_of JOBID: the CPUs of its cores that we may use, as hwloc sees them.
cpus_of() {
	list=$(flux job info "$1" R | jq -r '.execution.R_lite[0].children.core') &&
		echo "$list" | tr , '\n' | sed s/^/core:/ | xargs hwloc-calc --disallowed |
		xargs -I{} hwloc-calc --disallowed {} "x$(hwloc-bind --get)"
}

test_expect_success 'the instance has the cores that it may use' '
	prints $cores hwloc-calc --number-of core "$(hwloc-bind --get)"
'

test_expect_success 'a task is bound to the cores of its job' '
	id=$(flux submit --wait hwloc-bind --get) &&
	prints "$(cpus_of $id)" flux job attach $id
'

test_expect_success TWO_CORES 'two jobs at once are bound apart' '
	flux submit --cc=1-2 --wait sh -c "
		hwloc-bind --get; touch at{cc}; await-file at1; await-file at2" >ids &&
	for id in $(cat ids); do
		prints "$(cpus_of $id)" flux job attach $id &&
		cpus_of $id >>masks || return
	done &&
	prints 0x0 hwloc-calc $(head -n1 masks) x$(tail -n1 masks)
'

test_expect_success TWO_CORES 'tasks share the cores of their job' '
	id=$(flux submit --wait -n2 hwloc-bind --get) &&
	prints "$(cpus_of $id) $(cpus_of $id)" flux job attach $id
'

test_expect_success TWO_CORES 'cpu-affinity=per-task divides them' '
	id=$(flux submit --wait -n2 -o cpu-affinity=per-task hwloc-bind --get) &&
	flux job attach $id >masks &&
	prints "$(cpus_of $id)" hwloc-calc $(cat masks) &&
	prints 0x0 hwloc-calc $(head -n1 masks) x$(tail -n1 masks)
'

test_expect_success TWO_CORES 'cpu-affinity=map: names the CPUs of each task' '
	set -- $(hwloc-calc --po -I pu "$(hwloc-bind --get)" | tr , " ") &&
	flux run -n2 -l -o "cpu-affinity=map:$2;$1" \
		sed -n "s/^Cpus_allowed_list:.//p" /proc/self/status >out &&
	prints "0: $2 1: $1" sort out
'

test_expect_success 'a CPU that is not there fails the job' '
	test_expect_code 1 flux run -o cpu-affinity=map:8000 true 2>err &&
	grep "task 0 on .* cannot be bound to CPUs 8000" err
'

test_expect_success 'dry-run reports the binding, and does not apply it' '
	prints "$(hwloc-bind --get)" \
		flux run -o cpu-affinity=dry-run,map:0x30 hwloc-bind --get 2>err &&
	grep "cpu-affinity: cpus: [0-9]" err &&
	grep "cpu-affinity: task 0: cpus: 4-5" err
'

test_expect_success TWO_CORES '--bind-to binds each task as it reports' '
	flux run -n2 --bind-to core --report-bindings --json -l hwloc-bind --get \
		>masks 2>report &&
	for rank in 0 1; do
		core=$(cut -d" " -f2- report | jq -r ".tasks[$rank].cores") &&
		prints "$(hwloc-calc --disallowed core:$core "x$(hwloc-bind --get)")" \
			sed -n "s/^$rank: //p" masks || return
	done &&
	prints 0x0 hwloc-calc $(sed "s/^0: //; s/^1: /x/" masks | sort)
'

test_expect_success '--bind-to none keeps a task inside its job' '
	id=$(flux submit --wait --bind-to none hwloc-bind --get) &&
	prints "$(cpus_of $id)" flux job attach $id
'

test_expect_success 'cpu-affinity=off leaves a task unbound' '
	prints "$(hwloc-bind --get)" flux run -o cpu-affinity=off hwloc-bind --get
'

test_expect_success TWO_CORES 'an instance stays within its own binding' '
	cpu=$(hwloc-calc --po -I pu "$(hwloc-bind --get)" | sed "s/.*,//") &&
	prints "1 Node, 1 Core, 0 GPUs $cpu" taskset -c $cpu flux start "
		flux resource info
		flux run sed -n \"s/^Cpus_allowed_list:.//p\" /proc/self/status"
'

test_expect_success TWO_CORES 'a nested instance has only the cores of its job' '
	prints "1 Node, 1 Core, 0 GPUs" flux run flux start flux resource info
'

test_done
