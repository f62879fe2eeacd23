#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='A prolog and an epilog on each node'
. "$(dirname "$0")/lib.sh"

# site PROLOG EPILOG [SETTING]: starts two brokers with these scripts.
site() {
	rm -f log pids && echo "$1" >prolog && echo "$2" >epilog &&
		for kind in prolog epilog; do
			printf '[job-manager.%s]\nper-rank = true\ncommand = ["sh", "%s"]\n%s\n' \
				$kind "$PWD/$kind" "${3-}"
		done >site.toml &&
		start_instance -s2 --test-hosts='n[0-1]' --config-path=site.toml
}

note='echo "${0##*/} $FLUX_JOB_ID $(flux getattr rank)" >>log'

test_expect_success 'they run on the nodes of the job, around its tasks' '
	site "$note" "$note; echo swept" &&
	id=$(flux submit --wait -N2 sh -c "echo task >>log") &&
	prints "prolog prolog task task epilog epilog" cut -d" " -f1 log &&
	prints_sorted "0 0 1 1" sed -n "s/.* $id //p" log &&
	same "$(events $id | cut -d" " -f5-)" \
		"alloc prolog-start prolog-finish start finish epilog-start epilog-finish release free clean" &&
	flux dmesg | grep "$id: epilog: swept"
'

test_expect_success 'a failing prolog drains its node, and the job says why' '
	site "test \$(flux getattr rank) = 0 || { echo no scratch; exit 3; }" "$note" &&
	test_must_fail flux run -N2 touch ran 2>err &&
	grep "prolog on n1 exited with status 3: no scratch" err && test ! -e ran &&
	has_lines 2 log &&
	flux resource drain -no "{ranks} {reason}" | grep "^1 prolog failed for jobid.*no scratch" &&
	prints 0 flux run flux getattr rank
'

test_expect_success 'with --retry, the job goes to another node' '
	site "test \$(flux getattr rank) = 1" true &&
	prints 1 flux run --retry=1 flux getattr rank
'

test_expect_success 'a failing epilog drains its node, and leaves the result' '
	site true false && flux run true &&
	flux resource drain -no "{ranks} {reason}" | grep "^0 epilog failed"
'

test_expect_success 'a cancel stops the prolog, blames no node, and runs the epilog' '
	site "exec hold pids" "$note" &&
	id=$(flux submit -N2 true) && eventually has_lines 2 pids &&
	flux job why $id | grep prolog &&
	flux cancel $id && flux job wait-event $id clean &&
	prints CANCELED field {result} $id && gone pids && has_lines 2 log &&
	prints "" flux resource drain -n
'

test_expect_success 'one that hangs is killed, even if it ignores SIGTERM' '
	site "trap \"\" TERM; exec sleep 300" true "timeout = \"0.5s\"${LF}kill-timeout = 0.1" &&
	test_must_fail flux run true 2>err && grep "prolog on n0 timed out" err
'

test_expect_success 'without per-rank it runs once, on rank 0' '
	rm -f log && echo "$note" >prolog &&
	cat >site.toml <<-END &&
		[job-manager]
		plugins = [{ load = "perilog.so" }]
		prolog.command = ["sh", "prolog"]
	END
	flux start -s2 --config-path=site.toml flux run -N2 true &&
	prints 0 cut -d" " -f3 log
'

test_expect_success 'a mistake is refused with its file, line and key' '
	printf "[job-manager.prolog]\ncommand = \"true\"\n" >bad.toml &&
	refuses "bad.toml:2: job-manager.prolog.command: .*list" flux start --config-path=bad.toml true &&
	printf "[job-manager.epilog]\ncommand = [\"true\"]\nper_rank = true\n" >bad.toml &&
	refuses "bad.toml:3: .*did you mean .per-rank" flux start --config-path=bad.toml true
'

test_done
