#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Starting an instance'
. "$(dirname "$0")/lib.sh"

test_expect_success 'flux start returns the status of its command' '
	prints hello flux start echo hello &&
	test_expect_code 7 flux start sh -c "exit 7" &&
	test_expect_code 7 flux start -s3 sh -c "exit 7" &&
	test_expect_code 137 flux start -s2 sh -c "kill -9 \$\$"
'

test_expect_success 'an instance starts and stops without a word' '
	flux start -s4 flux run -N4 true >out 2>&1 &&
	test_must_be_empty out
'

test_expect_success 'a command that cannot run gives 127 or 126' '
	test_expect_code 127 flux start no-such-program &&
	refuses no-such-program flux start -s2 no-such-program &&
	touch plain &&
	test_expect_code 126 flux start ./plain
'

test_expect_success 'the command gets its arguments and input unchanged' '
	prints "[][a b][-s][\$x]" flux start -s2 printf "[%s]" "" "a b" -s "\$x" &&
	echo typed | prints typed flux start -s2 cat
'

test_expect_success 'a command in one word is a line for the shell' '
	prints "a b" flux start "echo a; echo b"
'

test_expect_success 'each broker knows its place' '
	prints "0 3 0 0 0.88.0" flux start -s3 sh -c "
		for name in rank size tbon.level instance-level version; do
			flux getattr \$name
		done"
'

test_expect_success 'local-uri and broker.pid name the broker' '
	start_instance &&
	prints "$FLUX_URI" flux getattr local-uri &&
	test -S "${FLUX_URI#local://}" &&
	prints flux-broker cat /proc/$(flux getattr broker.pid)/comm
'

test_expect_success 'each test broker offers all of the cores' '
	prints "3 Nodes, 12 Cores, 0 GPUs" flux start -s3 flux resource info
'

test_expect_success '-S and -o set attributes on every broker' '
	prints "a=b,c a=b,c" flux start -s2 -Smine=a=b,c flux exec flux getattr mine &&
	prints "1 2" flux start -o,-Sone=1,--setattr=two=2 \
		"flux getattr one; flux getattr two"
'

test_expect_success 'a bad attribute is refused once, by name' '
	refuses "tbon.topo.*kary" flux start -s3 -Stbon.topo=star true &&
	refuses "tbon.timeout" flux start -Stbon.timeout=soon true &&
	refuses "rank is read-only" flux start -s2 -Srank=1 true &&
	refuses "ATTRIBUTE=VALUE" flux start -Sbare true &&
	refuses "no-such-option" flux start -s2 -o,--no-such-option true
'

test_expect_success 'a mistyped attribute is pointed out' '
	flux start -s2 -Stbon.tpoo=kary:2 true 2>err &&
	grep "tbon.tpoo is unknown" err &&
	has_lines 1 err
'

test_expect_success 'bad options are refused' '
	refuses "test-size" flux start -s0 true &&
	refuses "test-size" flux start -s many true &&
	refuses "no-such-flag" flux start --no-such-flag true &&
	refuses "any.*leader" flux start -s2 --test-exit-mode=all true &&
	refuses "needs --test-size" flux start --test-hosts=a true &&
	refuses "3 hosts" flux start -s2 --test-hosts="n[1-3]" true &&
	refuses "terminal" flux start &&
	refuses "terminal" flux start -s3
'

test_expect_success '-o takes an option and its value as two items' '
	flux start -o,-S,log-filename=log flux logger hello &&
	grep hello log
'

test_expect_success '-v shows the brokers, and -X starts none' '
	flux start -vX -s2 touch ran 2>err &&
	grep "^flux-start: 0: .*flux-broker .* touch ran" err &&
	has_lines 2 err &&
	flux start --verbose=1 -X touch ran 2>err &&
	grep "flux-broker -- touch ran" err &&
	test ! -e ran
'

test_expect_success 'a rundir is removed only if it was made, or that is asked' '
	prints "$PWD/run" flux start -s3 --rundir=run flux getattr rundir &&
	test ! -e run &&
	refuses "test-rundir: run: No such" flux start -s2 --test-rundir=run true &&
	mkdir run &&
	flux start -s2 --rundir=run true &&
	flux start -s2 --test-rundir=run true &&
	test -d run &&
	flux start -s2 --test-rundir=run --test-rundir-cleanup true &&
	test ! -e run
'

test_expect_success 'what is left out is refused by name' '
	refuses "recovery is not supported.*statedir" flux start --recovery true &&
	refuses "leader. is not supported" flux start -s2 --test-start-mode=leader true
'

test_expect_success 'an unusable TMPDIR is named' '
	refuses /no/such/dir env TMPDIR=/no/such/dir flux start true &&
	refuses /no/such/dir env TMPDIR=/no/such/dir flux start -s2 true
'

test_expect_success '--wrap runs each broker under a command' '
	prints "yes yes" flux start -s2 --wrap=env,WRAPPED=yes sh -c "
		printenv WRAPPED &&
		pid=\$(flux exec -r1 flux getattr broker.pid) &&
		tr \"\\0\" \"\\n\" </proc/\$pid/environ | sed -n s/^WRAPPED=//p" &&
	refuses no-such-wrapper flux start --wrap=no-such-wrapper true &&
	refuses no-such-wrapper flux start -s3 --wrap=no-such-wrapper true
'

test_expect_success '--test-hosts names the nodes' '
	start_instance -s3 --test-hosts="n[08-09],login" &&
	prints "n[08-09],login" flux getattr hostlist &&
	prints "n[08-09],login" flux resource list -s free -no "{nodelist}" &&
	prints_sorted "login n08 n09" flux run -N3 flux getattr hostname
'

test_expect_success 'a long TMPDIR with spaces works, and is left empty' '
	dir=$PWD/$(printf "long folder name %.0s" 1 2 3 4 5 6 7 8 9) &&
	mkdir "$dir" &&
	prints_sorted "0 1 2" env TMPDIR="$dir" \
		flux start -s3 flux run -N3 flux getattr rank &&
	prints hi env TMPDIR="$dir" flux start flux run flux start flux run echo hi &&
	prints "" ls -A "$dir"
'

test_expect_success 'an empty environment is enough' '
	prints "0 1" env -i ASAN_OPTIONS="$ASAN_OPTIONS" "$(command -v flux)" \
		start -s2 sh -c "flux run -N2 flux getattr rank | sort"
'

test_expect_success 'a FLUX_URI that is left over does not matter' '
	prints 2 env FLUX_URI="local://$PWD/gone" flux start -s2 flux getattr size
'

test_expect_success 'mpiexec.hydra can start the brokers' '
	prints_sorted "0 1 2" mpiexec.hydra -launcher fork -hosts 127.0.0.1 -n 3 \
		flux start flux run -N3 flux getattr rank &&
	test_expect_code 7 mpiexec.hydra -launcher fork -hosts 127.0.0.1 -n 2 \
		flux start sh -c "exit 7"
'

test_expect_success 'a task is scheduled as its instance was started' '
	look="nice; chrt -p \$\$ | cut -d: -f2; grep -s se.slice /proc/self/sched; :" &&
	for how in env "nice -n 3" "chrt --batch 0"; do
		$how sh -c "$look" >expected && $how flux start flux run sh -c "$look" >actual &&
		test_cmp expected actual || return 1
	done
'

test_done
