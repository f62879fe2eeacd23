#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Imaginary nodes and jobs, and locality on them'
. "$(dirname "$0")/lib.sh"
. "$test_source/simulated.sh"
rerun_inside --conf=fake-resources.nnodes=3 \
	--conf='fake-resources.hwloc-xml-path=package:2 numa:2 core:4 pu:2'

mock=--setattr=system.exec.test
export mock

test_expect_success 'the nodes are as the table says' '
	prints "3 Nodes, 48 Cores, 0 GPUs" flux resource info &&
	prints "fake[0-2]" flux resource list -s free -no {nodelist} &&
	prints "2 Nodes, 128 Cores, 0 GPUs" \
		flux start --conf=fake-resources.nnodes=2 flux resource info &&
	prints "n[0-9999] 80000 20000" flux start --conf="
		[fake-resources]
		nnodes = 10000
		cores-per-node = 8
		gpus-per-node = 2
		host-prefix = \"n\"" \
		flux resource list -s free -no "{nodelist} {ncores} {ngpus}"
'

test_expect_success 'a bad table is refused, naming the key' '
	refuses "fake-resources: needs nnodes" \
		flux start --conf=fake-resources.cores-per-node=2 true &&
	refuses "fake-resources.nnodes: must be a number from 1" \
		flux start --conf=fake-resources.nnodes=0 true &&
	refuses "hwloc-xml-path.*no-such.xml" flux start \
		--conf=fake-resources.nnodes=1 \
		--conf=fake-resources.hwloc-xml-path=no-such.xml true
'

test_expect_success 'a job pretends to run for its run_duration' '
	id=$(flux submit --wait -N3 $mock.run_duration=0.2s touch ran) &&
	test ! -e ran &&
	prints "submit validate depend priority alloc start finish release free clean" \
		events $id &&
	flux jobs --json $id | jq -e ".result == \"COMPLETED\" and .runtime > 0.15"
'

test_expect_success 'it can fail, be cancelled and time out' '
	test_expect_code 3 flux run $mock.run_duration=1ms $mock.wait_status=768 true &&
	id=$(fill -N2) && flux cancel $id && flux job wait-event $id clean &&
	prints CANCELED field {result} $id &&
	id=$(pretend -t 0.1s) && flux job wait-event $id clean &&
	prints TIMEOUT field {result} $id
'

test_expect_success 'as in flux-core, a run_duration of 0 has no end' '
	id=$(flux submit -t 0.2s $mock.run_duration=0s true) &&
	flux job wait-event $id clean &&
	prints TIMEOUT field {result} $id
'

test_expect_success 'a bad run_duration is refused' '
	refuses "run_duration.*soon" flux submit $mock.run_duration=soon true &&
	refuses "run_duraton" flux submit $mock.run_duraton=1s true
'

test_expect_success 'a real job on an imaginary node fails, and says what it needs' '
	test_expect_code 1 flux run -N3 true 2>err &&
	grep "simulated.*run_duration" err &&
	prints 48 flux resource list -s free -no {ncores}
'

test_expect_success 'a slot stays inside the smallest domain that holds it' '
	test_when_finished cancel_all &&
	prints 0:0-2 share $(fill -c3) &&
	prints 0:4-7 share $(fill -c4) &&
	prints 0:8-15 share $(fill -c8) &&
	prints 1:0-2,4-6 share $(fill -n2 -c3)
'

test_expect_success 'small jobs are packed, so that whole nodes stay free' '
	test_when_finished cancel_all &&
	whole=$(fill -N1) && fill && flux cancel $whole &&
	flux job wait-event $whole clean &&
	fill --cc=1-15 &&
	prints "fake[0,2]" field {nodelist} $(fill -N2)
'

test_expect_success 'a node can be drained' '
	test_when_finished "cancel_all && flux resource undrain fake0" &&
	flux resource drain fake0 &&
	prints fake1 field {nodelist} $(fill)
'

test_expect_success 'a GPU comes with its nearest cores' '
	start_instance --conf=fake-resources.nnodes=1 \
		--conf=fake-resources.hwloc-xml-path="$test_source/lib/gpus.xml" &&
	prints 0:0-1 share $(fill -c2) &&
	prints 0:2+1 share $(fill -g1) &&
	stop_instance
'

test_expect_success 'nodes may differ, and those with GPUs are used last' '
	cat >site.toml <<-EOT &&
	fake-resources = {nnodes = 3, cores-per-node = 2}
	resource.config = [
	    {hosts = "fake[0-2]", cores = "0-1"},
	    {hosts = "fake0", gpus = "0"},
	    {hosts = "fake1", cores = "2-7", memory = "1T"},
	]
	EOT
	start_instance --config-path=site.toml &&
	prints 2:0 share $(fill) &&
	prints 1:0 share $(fill --mem=100G) &&
	prints 1:1-4 share $(fill -c4) &&
	prints 0:0+0 share $(fill -g1) &&
	stop_instance
'

test_done
