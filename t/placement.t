#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Mapping, binding and ranking with flux run and submit'
. "$(dirname "$0")/lib.sh"
export HWLOC_SYNTHETIC='package:2 numa:2 core:4 pu:2'
rerun_inside -s2 --test-hosts='n[0-1]'
build_pmix_client

summarize() {
	jq -r '.tasks[] | "\(.host):\(.cores // "-")"' "$@"
}

# placed OPTION...: HOST:CORES for each rank.
placed() {
	flux run --do-not-launch --json "$@" true >placed.json && summarize placed.json
}

test_expect_success 'the drawings in doc/placement.md are ours' '
	page=$test_source/../doc/placement.md &&
	grep -F "$HWLOC_SYNTHETIC" "$page" &&
	sed -n "/^\`\`\`console/,/^\`\`\`$/{/^\`/!p}" "$page" >expected &&
	sed -n "s/^\$ //p" expected >commands && test -s commands &&
	while read -r line; do
		echo "\$ $line" && { sh -c "$line" 2>&1 </dev/null || :; }
	done <commands >actual &&
	test_cmp expected actual
'

test_expect_success '--do-not-launch submits nothing' '
	flux submit -N2 --do-not-launch true >out && has_lines 3 out &&
	prints "" flux jobs -a -no {id}
'

test_expect_success 'it shows what is free now, or else an idle instance' '
	test_when_finished cancel_all &&
	occupy -N1 -x && prints n1:0 placed --bind-to core &&
	prints "n0:0 n1:0" placed -N2 --bind-to core
'

test_expect_success '-c implies pe, which an explicit one overrides' '
	prints "n0:0-2 n0:3-5" placed -N1 -x -n2 -c3 --map-by core &&
	prints "n0:0-2 n0:8-10" placed -N1 -x -n2 -c3 --map-by package &&
	prints "n0:0-1 n0:2-3" placed -N1 -x -n2 -c3 --map-by slot:pe=2
'

test_expect_success 'it shows what --taskmap and cpu-affinity do' '
	prints "n0:0-1 n0:0-1" placed -n2 &&
	prints "n0:- n0:-" placed -n2 -o cpu-affinity=off &&
	prints "n0:2 n0:0" placed -n2 -o "cpu-affinity=map:4-5;0-1" &&
	prints "n0:0 n1:0 n0:1 n1:1" placed -N2 -n4 --taskmap=cyclic -o cpu-affinity=per-task
'

test_expect_success 'options that contradict them are refused' '
	refuses "taskmap says which node" flux submit -N2 --taskmap=block --map-by node true &&
	refuses "cpu-affinity says how" flux submit -o cpu-affinity=off --bind-to core true &&
	refuses "json needs" flux submit --json true
'

test_expect_success '--report-bindings shows the same for a real run' '
	set -- -N2 -n4 -c2 --map-by node --rank-by slot &&
	flux run "$@" --do-not-launch true >drawn &&
	prints "hi hi hi hi" flux run "$@" --report-bindings echo hi 2>report &&
	test_cmp drawn report &&
	flux submit --wait "$@" --report-bindings --json --error=report.json true &&
	prints "n0:0-1 n0:2-3 n1:0-1 n1:2-3" summarize report.json
'

test_expect_success 'tasks run where they were mapped, and PMI says so' '
	set -- -N2 --map-by ppr:1:package --rank-by node &&
	prints_sorted "0:0 1:1 2:0 3:1" \
		flux run "$@" sh -c "echo \$FLUX_TASK_RANK:\$(flux getattr rank)" &&
	id=$(flux job last) && prints 4 field {ntasks} $id &&
	prints "0,2;1,3" flux job taskmap --to=raw $id &&
	prints_sorted "0/4/0/0/0,2 1/4/0/0/1,3 2/4/0/1/0,2 3/4/0/1/1,3" \
		flux run "$@" pmix-client describe
'

test_expect_success 'PMIx reports each binding' '
	prints_sorted "0/0-3/SK0:CR0-1:HT0-3:NM0 1/16-19/SK1:CR8-9:HT16-19:NM2" \
		flux run -N1 -c2 --map-by ppr:1:package pmix-client binding
'

test_expect_success 'input may go to a task that only ppr counts' '
	echo hi | prints "3: hi" flux run -N2 --map-by ppr:1:package --input=3 -l cat
'

test_expect_success 'a rankfile is read at submission, as people save it' '
	printf "\357\273\277# two\r\n\r\nRank 1 = N0 slot=1:0-1\r\nrank 0=+n1 slot=2" >ranks &&
	id=$(flux submit -N2 --urgency=hold --map-by rankfile:file=ranks \
		--report-bindings --json true) &&
	rm ranks && flux job urgency $id default && flux job attach $id 2>report &&
	prints "n1:2 n0:8-9" summarize report
'

test_expect_success 'a bad one is refused with its line' '
	printf "rank 0=n0 slot=0\nrank 1=n0 slot=x\n" >ranks &&
	refuses "ranks:2: .x. is neither" flux submit -N1 --map-by rankfile:file=ranks true
'

test_expect_success 'seq follows its file' '
	printf "n%d\n" 1 0 1 >order &&
	prints "n1:0 n0:0 n1:1" placed -N2 --map-by seq:file=order &&
	refuses "need -N" flux submit --map-by seq:file=order true
'

test_expect_success 'oversubscribe allows more tasks than cores, on every node' '
	for policy in core:oversubscribe :oversubscribe; do
		flux run -N2 -n34 --map-by $policy flux getattr rank >out &&
		same "$(grep -c 0 out) $(grep -c 1 out)" "17 17" || return
	done
'

test_expect_success 'too many tasks for the instance are told what would allow them' '
	allow="-N2 and --map-by with :oversubscribe would allow it" &&
	refuses "17 cores.*the most cores that a node has is 16.*$allow" \
		flux run -N2 -n34 --map-by core true &&
	refuses "34 slots.* 32 .*$allow" flux submit -n34 --bind-to core true &&
	refuses "$allow" flux run -n34 --do-not-launch true &&
	refuses "overload-allowed" flux run -n17 -c2 --map-by slot true &&
	flux run -N2 -n17 -c2 --map-by slot:oversubscribe --bind-to core:overload-allowed true &&
	for hopeless in "-N3 --map-by core" "-c17 --map-by core" -n34; do
		test_must_fail flux run $hopeless true 2>err && ! grep oversubscribe err || return
	done
'

test_expect_success 'a placement that does not fit says why, and starts no task' '
	why="2 tasks need 4 cores, but n0 has 2; .*overload-allowed.* with -c" &&
	refuses "$why" flux run -n2 --map-by slot:pe=2 --do-not-launch true &&
	refuses "$why" flux run -n2 --map-by slot:pe=2 touch ran &&
	test ! -e ran &&
	refuses "none on n1; lower -N" flux run -N2 -n2 --map-by ppr:2:node true
'

test_done
