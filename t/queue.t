#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Queues: their switches, nodes, defaults and limits'
. "$(dirname "$0")/lib.sh"

cat >site.toml <<END
[[resource.config]]
hosts = "n[0-1]"
properties = ["batch"]
[[resource.config]]
hosts = "n2"
properties = ["debug"]
[policy]
jobspec.defaults.system = { queue = "batch", duration = "1h" }
limits.job-size.max.ncores = 6
[queues.batch]
requires = ["batch"]
[queues.debug]
requires = ["debug"]
policy.jobspec.defaults.system.duration = "5m"
policy.limits.duration = "10m"
[queues.wide.policy.limits.job-size]
min.nnodes = 2
max.ncores = -1
END

site() {
	flux start -s3 --test-hosts="n[0-2]" --config-path=site.toml "$@"
}

start_site() {
	start_instance -s3 --test-hosts="n[0-2]" --config-path=site.toml &&
		flux queue start --all --quiet
}

test_expect_success 'a stopped queue takes jobs, and starts them later by urgency' '
	start_instance &&
	prints "Scheduling is stopped: repairs" flux queue stop -m repairs &&
	for urgency in 5 25 15; do
		flux submit -N1 --urgency=$urgency sh -c "echo $urgency >>order" || return
	done &&
	prints "3 jobs" flux queue idle &&
	flux queue status -v | grep "3 alloc requests queued" &&
	refuses "drain: timeout" flux queue drain --timeout=0.01 &&
	prints "Scheduling is started" flux queue start &&
	flux queue drain &&
	prints "25 15 5" cat order &&
	stop_instance
'

test_expect_success 'a disabled queue refuses jobs, with its reason' '
	start_instance &&
	flux queue disable -m "back at noon" &&
	refuses "submission is disabled: back at noon" flux submit true &&
	prints "Job submission is disabled: back at noon Scheduling is started" \
		flux queue status &&
	flux queue enable &&
	flux run true &&
	refuses "no queue .debug.: none is configured" flux submit -q debug true &&
	stop_instance
'

test_expect_success 'idle does not answer between one job and the next' '
	prints "0 jobs" flux start "flux submit --quiet --cc=1-20 -N1 true; flux queue idle"
'

test_expect_success 'named queues begin stopped' '
	prints "batch*:n debug:n wide:n" site flux queue list -no "{queuem}:{started.ascii}"
'

test_expect_success 'a queue has its own nodes and default duration' '
	start_site &&
	prints 2 flux run -q debug flux getattr rank &&
	prints "debug 5m" field "{queue} {duration!F}" $(flux job last) &&
	prints "batch 1h n[0-1]" field "{queue} {duration!F} {nodelist}" $(occupy -N2) &&
	refuses "unsatisfiable" flux submit -N3 true &&
	refuses "no node meets" flux submit -q debug --requires=rank:0 true &&
	prints "n[0-1]:batch,wide n2:debug,wide" flux resource list -s all -no "{nodelist}:{queue}" &&
	prints "1 Node, 4 Cores, 0 GPUs" flux resource info -q debug &&
	stop_instance
'

test_expect_success 'limits are checked at submission, and listed' '
	start_site &&
	refuses "duration \(11m\) exceeds policy limit of 10m for queue debug" \
		flux submit -q debug -t11 true &&
	refuses "ncores \(7\) exceeds policy limit of 6" flux submit -n7 true &&
	refuses "nnodes \(1\) is under policy limit of 2" flux submit -q wide -N1 true &&
	flux run -q wide -N3 -n12 true &&
	refuses "no queue .nope. \(use batch, debug, wide\)" flux submit -q nope true &&
	prints "10m 0-6 0-4 inf 0-inf 0-12" flux queue list -q debug,wide -no \
		"{limits.timelimit!F} {limits.range.ncores} {limits.range.effective.ncores}" &&
	stop_instance
'

test_expect_success 'a blocked or stopped queue holds up no other' '
	start_site &&
	occupy -N2 &&
	flux submit --urgency=expedite true &&
	flux run -q debug true &&
	prints "wide: Scheduling is stopped" flux queue stop wide &&
	flux submit -q wide --urgency=expedite true &&
	flux run -q debug true &&
	refuses "use --all" flux queue stop &&
	stop_instance
'

test_expect_success 'a job that is moved leaves the nodes of its old queue' '
	start_site &&
	flux queue stop batch &&
	id=$(flux submit --requires=-rank:0 true) &&
	refuses "exceeds policy limit" flux update $id queue=debug &&
	flux update $id queue=debug duration=1m &&
	flux job status $id &&
	prints n2 field "{nodelist}" $id &&
	stop_instance
'

test_expect_success 'switches outlast a restart, unless told not to' '
	site -Sstatedir=state "
		flux queue start --all && flux queue disable -m full wide &&
		flux queue stop -m later debug && flux submit -q debug true &&
		flux queue stop --nocheckpoint batch" &&
	prints "enabled:started enabled:stopped disabled:started" \
		site -Sstatedir=state flux queue list -no "{submission}:{scheduling}" &&
	site -Sstatedir=state flux queue status | grep "debug: .* stopped: later" &&
	prints SCHED site -Sstatedir=state flux jobs -no "{state}"
'

test_expect_success 'queues can be configured while the instance runs' '
	start_instance &&
	printf "[queues.new]\n" | flux config load &&
	refuses "a queue must be named" flux submit true &&
	flux queue start new &&
	flux run -q new true &&
	printf "[queues.new]\nrequires=1\n" >bad.toml &&
	refuses "queues.new.requires" flux config load bad.toml &&
	flux run -q new true &&
	stop_instance
'

test_expect_success 'a bad table is refused with its file, line and key' '
	bad() {
		printf "$1" >bad.toml && refuses "bad.toml:$2" flux start -c bad.toml true
	} &&
	bad "[queues.a]\nrequire=[]\n" "2: queues.a.require: .*did you mean .requires." &&
	bad "[queues.a]\npolicy.limits.duration=30\n" "2: queues.a.policy.limits.duration: must be" &&
	bad "[policy.limits]\njob-size.max.nnodes=-2\n" "2: .*must be a count" &&
	bad "[policy.jobspec.defaults.system]\nqueue=\"x\"\n" "2: .*no queue .x." &&
	bad "[policy.access]\n" "1: policy.access: is not supported"
'

test_done
