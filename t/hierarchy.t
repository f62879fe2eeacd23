#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='Listing nested instances, while they run and afterwards'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3

export FLUX_SSH=false

names() {
	flux jobs -no "{name}" "$@" >names && grep . names
}

fates() {
	flux jobs -aRno "{name}:{status_abbrev}" "$@" >fates && grep -v ':$' fates | grep .
}

test_expect_success 'set up two levels of instances' '
	a=$(flux alloc --bg -N2 --job-name=outer) &&
	b=$(flux proxy $a flux alloc --bg -n2 --job-name=mid) &&
	flux proxy $a/$b "flux run --job-name=done true &&
		flux submit --cc=1-2 --wait-event=start --job-name=sim sleep 300 &&
		flux submit --job-name=next sleep 300" &&
	plain=$(occupy --job-name=plain)
'

test_expect_success 'flux jobs -R lists each under its path' '
	prints "plain outer $a: mid $a/$b: next sim sim" names -R &&
	prints "plain outer $a: mid" names --recurse-all --level=1 --threads=4 &&
	prints "plain outer" names -R -L0 &&
	prints "outer $a: mid $a/$b: next sim sim done" names -aR $a &&
	prints "plain outer $a: mid $a/$b: sim sim" names -R -f running &&
	same "$(flux jobs -R | grep -c JOBID)" 1
'

test_expect_success 'with its counts, or as JSON' '
	counts="2 running, 1 completed, 0 failed, 1 pending" &&
	flux jobs -R --stats >out && grep -A1 -x "$a/$b:" out | grep -x "$counts" &&
	flux jobs -R --stats-only >out && grep -x "$counts" out && ! grep sim out &&
	flux jobs -R --json $a >out &&
	prints "$(flux uri $a) next sim sim" jq -r ".uri, .jobs[].jobs[].name" out
'

test_expect_success 'fields describe an instance, and are empty for other jobs' '
	prints "PD:1 R:2 CD:1 F:0 4 25% 100% 2" flux proxy $a flux jobs -no \
		"{instance.stats} {instance.stats.total} {instance.progress!P} {instance.utilization!P} {instance.resources.all.ncores}" &&
	prints "6 $(flux uri --local $a)" field "{instance.resources.free.ncores} {uri.local}" $a &&
	prints "$a 1" flux pgrep -no "{id} {instance.stats.run}" outer &&
	prints "[]" field "[{uri}{instance.stats}]" $plain
'

test_expect_success 'flux pstree draws them' '
	cat >expected <<-\END &&
	.
	├── plain
	└── outer
	    └── mid
	        └── 2*[sim]
	END
	flux pstree | test_cmp expected - &&
	cat >expected <<-END &&
	$a outer
	\`-- $b mid
	    |-- next:S
	    |-- sim:R
	    |-- sim:R
	    \`-- done:CD
	END
	flux pstree -apX --ascii $a | test_cmp expected -
'

test_expect_success 'its options choose jobs, labels and width' '
	prints ". ├─plain └─$a outer" flux pstree -CpL0 &&
	prints plain flux pstree -c1 --skip-root=yes &&
	prints "1 2" flux pstree -L0 --skip-root yes -o "{nnodes}" &&
	prints "outer/1 └── mid/4" flux pstree -L1 $a \
		--parent-label="{name}/{instance.stats.total}" &&
	prints "out+" env COLUMNS=4 flux pstree -L0 $a &&
	prints outer env COLUMNS=4 flux pstree -lL0 $a
'

test_expect_success 'and details' '
	prints "NTASKS 2 outer 1 └── mid" flux pstree -L1 --detail-format="{ntasks}" $a &&
	flux pstree -xn $a >out && has_lines 4 out && grep -E "^ +$a .* R +2 +2 .* outer" out &&
	flux pstree -d progress | grep -E "$b +1 +4 +25% +100% " &&
	flux pstree -d resources | grep -E "$a +2 +1 +8 +2 +0 +0 outer" &&
	flux pstree -d stats | grep -E "$b +PD:1 R:2 CD:1 F:0 "
'

test_expect_success 'bad options are refused' '
	refuses "details: .all. is not default" flux pstree -d all &&
	refuses "neither yes nor no" flux pstree --skip-root=maybe &&
	refuses "unknown field" flux pstree -o "{nam_}" &&
	refuses "f2: no such job" flux pstree f2 &&
	refuses level flux jobs -R -L-1
'

test_expect_success 'one that cannot be reached is named, and the rest are listed' '
	flux job memo $plain uri="local://$PWD/none" &&
	test_expect_code 1 flux jobs -R >out 2>err &&
	grep sim out && grep "$plain: cannot connect" err &&
	test_expect_code 1 flux pstree >out 2>err &&
	grep sim out && grep "$plain: cannot connect" err &&
	flux job memo $plain uri=null && flux cancel $plain &&
	flux job wait-event -q $plain clean
'

test_expect_success 'the jobs of a cancelled instance stay listed, at every level' '
	flux cancel $a && flux job wait-event -q $a clean &&
	prints_sorted "done:CD mid:CA next:CA outer:CA sim:CA sim:CA" fates $a &&
	flux pstree -a $a | grep -F "2*[sim:CA]" &&
	prints "PD:0 R:0 CD:0 F:1" field "{instance.stats}" $a &&
	prints "" flux jobs -Rn
'

test_expect_success 'filters and counts apply to them' '
	id=$(flux batch -N2 --job-name=sweep --wrap "
		flux run --job-name=bad --requires=rank:1 false
		flux submit --cc=1-1001 --quiet --requires=rank:0 --urgency=0 true
		flux cancel --all --quiet") &&
	flux job status $id &&
	prints "sweep $id: bad" names -R -f failed $id &&
	prints "sweep $id: bad" names -aR --name=bad $id &&
	prints "sweep $id: bad" names -aR -i1 $id &&
	flux jobs -aRn -c0 $id | grep -c " true " >count && same "$(cat count)" 1001 &&
	flux jobs -aRn $id 2>err >out && grep "only the first 1000" err
'

test_expect_success 'instances that end while they are listed are no failure' '
	for i in $(seq 12); do
		flux batch -n1 --quiet --output=none --wrap flux alloc -n1 flux run true ||
		return
	done &&
	while flux jobs --stats-only >/dev/null; do
		flux pstree -d progress >/dev/null || return
	done
'

test_expect_success 'a name is only text' '
	id=$(flux batch -n1 --wrap "flux run --job-name=\"\$(printf \"a\\033[2Jb\")\" true") &&
	flux job status $id &&
	flux jobs -aR $id | grep -F "a?[2Jb" &&
	flux pstree -a $id | grep -F "a?[2Jb"
'

test_expect_success 'an instance that was killed says that it left no list' '
	id=$(flux alloc --bg -n1) &&
	flux job kill -s KILL $id && flux job wait-event -q $id clean &&
	flux jobs -aR $id 2>err && grep "$id: it ended without leaving a list" err
'

test_expect_success 'the lists outlast a restart, and go with a purge' '
	id=$(flux start -Sstatedir=state flux batch -n1 --wait-event=clean \
		--wrap flux run --job-name=inner true) &&
	flux start -Sstatedir=state flux jobs -aR | grep inner &&
	flux start -Sstatedir=state "flux job purge --force $id &&
		! ask.py job-list.bequest \"{\\\"id\\\": $(flux job id $id), \\\"path\\\": \\\"\\\", \\\"page\\\": 0}\"" \
		>out 2>&1 &&
	grep "no such page" out
'

test_done
