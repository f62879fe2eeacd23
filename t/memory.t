#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Scheduling memory, and holding a job to it'
. "$(dirname "$0")/lib.sh"
. "$test_source/simulated.sh"
rerun_inside -s2 \
	--conf="resource.config=[{\"hosts\": \"$(hostname)\", \"memory\": \"4G\"}]"

# asked COMMAND...: the memory in the jobspec that it prints.
asked() {
	"$@" | jq -c .attributes.system.memory
}

# given JOBID: RANKS:MEGABYTES from its R.
given() {
	flux job info "$1" R |
		jq -r '.scheduling.memory[] | "\(.ranks):\(.bytes / 1048576)"'
}

test_expect_success 'a size is read as people write it' '
	for size in 1536 1536M 1536mb 1.5G 1.5GiB 1572864k; do
		prints "{\"per-node\":1610612736}" \
			asked flux run --dry-run --mem=$size true || return
	done &&
	prints "{\"per-core\":1048576}" \
		asked flux run --dry-run --mem=1G --mem-per-core=1M true &&
	prints null asked flux run --dry-run --mem=0 true
'

test_expect_success 'a bad size is refused' '
	for size in "" lots 4X -1G 1.2.3G; do
		refuses "mem.*not an amount of memory" flux run --mem=$size true || return
	done &&
	refuses "more memory than any node" flux run --mem=99999999T true &&
	refuses "either per-node or per-core" \
		flux run --setattr=system.memory.per-node=-1 true
'

test_expect_success 'a job waits for memory, and says so' '
	test_when_finished cancel_all &&
	first=$(fill -N2 -n2 --mem=3G) &&
	prints 0-1:3072 given $first &&
	prints 0:1024 given $(fill -n2 --mem-per-core=512M) &&
	next=$(pretend --mem=2G) &&
	flux job why $next | grep "2G of memory.*held by $first" &&
	flux cancel $first &&
	flux job wait-event $next start
'

test_expect_success 'memory for each core spreads a job over the nodes' '
	test_when_finished cancel_all &&
	prints 0-1:4096 given $(fill -n4 --mem-per-core=2G)
'

test_expect_success 'more than a node has is refused at once' '
	refuses "unsatisfiable.*5G of memory.*the most memory that a node has is 4G" \
		flux submit --mem=5G true
'

test_expect_success '#SBATCH --mem and --mem-per-cpu are taken, with no warning' '
	printf "#!/bin/sh\n#SBATCH --mem=2g\ntrue\n" >node.sh &&
	printf "#!/bin/sh\n#SBATCH --mem-per-cpu 100\ntrue\n" >cpu.sh &&
	prints "{\"per-node\":2147483648}" asked flux batch --dry-run node.sh 2>err &&
	prints "{\"per-core\":104857600}" asked flux batch --dry-run cpu.sh 2>>err &&
	prints "{\"per-node\":1048576}" asked flux batch --dry-run --mem=1 cpu.sh &&
	test_must_be_empty err
'

test_expect_success 'a script that has both is told which counts' '
	printf "#!/bin/sh\n#SBATCH --mem-per-cpu=1 --mem=2g\ntrue\n" >both.sh &&
	prints "{\"per-core\":1048576}" asked flux batch --dry-run both.sh 2>err &&
	grep "both.sh:2.*no effect beside --mem-per-cpu" err
'

test_expect_success 'a nested instance has the memory of its job to give out' '
	test_must_fail flux alloc -n1 --mem=3G flux run --mem=3.5G true 2>err &&
	grep "the most memory that a node has is 3G" err
'

test_expect_success 'a job within its limit is left alone' '
	flux run --mem=200M use-memory 50 sleep 0.6
'

test_expect_success 'a job over its limit is stopped, and told why' '
	test_expect_code 1 flux run --mem=50M use-memory 100 sleep 300 2>err &&
	grep "out of memory.*on $(hostname).*limit there is 50M" err &&
	flux job why $(flux job last) | grep "out of memory" &&
	flux run use-memory 100 true
'

test_expect_success 'its tasks and their children count together' '
	test_expect_code 1 flux run -N1 -n2 --mem=150M \
		use-memory 40 use-memory 40 sleep 300 2>err &&
	grep "out of memory" err
'

test_expect_success 'one node over the limit ends the job on all' '
	test_expect_code 1 flux run -N2 -n2 --mem=50M \
		sh -c "use-memory \${FLUX_TASK_RANK}00 sleep 300" 2>err &&
	grep "out of memory" err
'

test_expect_success 'pages that a fork shares count once' '
	flux run --mem=150M python3 -c "if True:
		import os, time
		held = b\"x\" * (60 << 20)
		os.fork(), os.fork()
		time.sleep(0.7)"
'

test_done
