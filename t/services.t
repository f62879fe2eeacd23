#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The small commands: attributes, the log, events, modules and uptime'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

test_expect_success 'setattr sets an attribute of one broker' '
	flux setattr mine "-a b" &&
	prints "-a b" flux getattr mine &&
	refuses "no attribute" flux exec -q -r1 flux getattr mine
'

test_expect_success 'setattr refuses what would have no effect' '
	refuses "read-only" flux setattr -f rank 1 &&
	refuses "only at start-up" flux setattr tbon.topo kary:2 &&
	refuses "only at start-up" flux setattr -f rundir elsewhere &&
	refuses "did you mean .log-level." flux setattr log-levle 3 &&
	refuses "log-level: " flux setattr log-level loud &&
	flux setattr -f log-ring-size 5 &&
	prints 5 flux getattr log-ring-size
'

test_expect_success 'lsattr lists them in order' '
	flux lsattr >names &&
	LC_ALL=C sort -c names &&
	grep -x broker.quorum names &&
	flux lsattr -v >values &&
	grep -x "size  *2" values &&
	grep -Ex "broker.uuid +[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}" values
'

test_expect_success 'logger logs its words, or each line of its input' '
	flux dmesg -C &&
	flux logger -n me -s warning one -two &&
	printf "a\r\n\nb" | flux logger &&
	flux dmesg | cut -d" " -f2- >out &&
	prints "me.warning[0]: one -two logger.notice[0]: a logger.notice[0]: b" cat out &&
	refuses "none of emerg" flux logger -s loud x &&
	refuses "one word" flux logger -n "a b" x
'

test_expect_success 'the log levels change while a broker runs' '
	flux exec -r1 sh -c "flux logger kept &&
		flux setattr log-forward-level 5 && flux logger sent &&
		flux setattr log-level 4 && flux logger dropped" &&
	flux dmesg | sed -n "s/.*logger.notice.1.: //p" >out &&
	prints sent cat out
'

test_expect_success 'events reach a subscriber on another rank, in order' '
	{ flux exec -n -r1 flux event sub my. ready >events & } &&
	listener=$! &&
	test_when_finished "kill $listener" &&
	heard() { flux event pub ready && grep -q ready events; } &&
	eventually heard &&
	flux event pub -l other.topic &&
	flux event pub my.a "{\"a\":" "1}" &&
	flux exec -r1 flux event pub -r my.b "$(printf "x\033y")" &&
	eventually grep -q my.b events &&
	printf "my.a\t{\"a\": 1}\nmy.b\tx?y\n" >expected &&
	grep -v ready events | test_cmp expected -
'

test_expect_success 'sub --count exits, and pub -s prints the number' '
	{ flux event sub -c2 tick >ticks & } &&
	listener=$! &&
	ticked() { flux event pub -s tick >seq && has_lines 2 ticks; } &&
	eventually ticked &&
	wait $listener &&
	grep -Ex "seq=[0-9]+" seq
'

test_expect_success 'module list shows what each rank has' '
	flux module list >out &&
	grep "^sched " out &&
	grep "^jobs .*job-manager" out &&
	flux exec -r1 flux module list -l >out &&
	grep "^rexec .* builtin" out &&
	! grep "^sched " out
'

test_expect_success 'module stats counts messages' '
	flux module stats -c attr &&
	flux getattr rank && flux getattr rank &&
	prints 2 flux module stats -p rx.request attr &&
	prints 0.5 flux module stats -p tx.response -s 0.25 attr &&
	prints 0 flux module stats -p tx.response -s 0.25 -t int attr &&
	flux module stats -C attr &&
	prints 0 flux exec -r1 flux module stats -p rx.request attr &&
	test "$(flux module stats -R -p maxrss job-manager)" -gt 0 &&
	refuses "no module .nope" flux module stats nope
'

test_expect_success 'the scheduler can go and return under running jobs' '
	running=$(occupy -n1) &&
	flux module remove sched-simple &&
	flux module list >out && ! grep "^sched " out &&
	waiting=$(flux submit true) &&
	prints "RUN SCHED" echo $(field {state} $running) $(field {state} $waiting) &&
	refuses "no module .sched. is loaded" flux module remove sched &&
	flux module reload -f sched &&
	flux job status $waiting &&
	prints RUN field {state} $running &&
	cancel_all
'

test_expect_success 'the KVS keeps its keys while it is removed' '
	flux kvs put kept=1 &&
	flux module remove kvs &&
	refuses "flux module load kvs" flux kvs get kept &&
	flux module load kvs &&
	prints 1 flux kvs get kept
'

test_expect_success 'other changes to modules are refused, with the reason' '
	refuses "jobs cannot be removed: .*running jobs" flux module reload jobs &&
	refuses "already loaded" flux module load sched &&
	refuses "built in" flux module load ./mine.so &&
	refuses "no arguments" flux module reload sched mode=unlimited &&
	refuses "not supported" flux module trace &&
	flux run true
'

test_expect_success 'exec --jobid counts among the nodes of a running job' '
	occupy -N1 -x &&
	second=$(occupy -N1 -x) &&
	prints "1: 1" flux exec -l -j $second flux getattr rank &&
	prints 1 flux exec -j $second -r0 flux getattr rank &&
	refuses "no rank 1 .the job has 1" flux exec -j $second -r1 true &&
	refuses "not running" flux exec -j $(flux submit true) true &&
	flux exec -v -j $second true 2>err &&
	grep "starting true on rank 1" err &&
	cancel_all
'

test_expect_success 'env prints what another shell needs' '
	odd="local:///a b/\$x\"\`\\" &&
	FLUX_URI=$odd flux env >env.sh &&
	same "$(env -i sh -c ". ./env.sh; printenv FLUX_URI")" "$odd" &&
	prints 2 env PATH=/usr/bin:/bin "$(command -v flux)" env flux getattr size &&
	test_expect_code 127 flux env no-such-program
'

test_expect_success 'uptime shows the instance, and what holds it back' '
	flux uptime >out &&
	grep -Ex " [0-9:]{8} run [0-9.]+[sm],  owner .+,  depth 0,  size 2" out &&
	has_lines 1 out &&
	flux resource drain 1 && flux queue stop && flux queue disable -m closed &&
	flux uptime >out &&
	grep "size 2,  1 drained$" out &&
	grep -x "  submit disabled,  scheduler stopped" out
'

test_done
