#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='flux job timeline'

. "$(dirname "$0")/lib.sh"

rerun_inside --conf=fake-resources.nnodes=2 --conf=fake-resources.cores-per-node=4 \
	--conf=fake-resources.gpus-per-node=1

export LC_ALL=C.UTF-8
unset NO_COLOR
fails=--setattr=system.exec.test.wait_status=256
escape=$(printf '\033')

# pretend NAME DURATION OPTION...: with 0, the job does not end.
pretend() {
	name=$1 duration=$2 && shift 2 &&
		flux submit --job-name="$name" --setattr=system.exec.test.run_duration="$duration" "$@" true
}

# shows EXPRESSION...: of out.svg.
shows() {
	timeline-check.py out.svg "$@"
}

# on_terminal COLUMNS COMMAND
on_terminal() {
	script -qec "stty cols $1 && $2" /dev/null </dev/null | tr -d '\r'
}

# time_of EVENT FILE: for the job whose id is there.
time_of() {
	flux job wait-event "$(cat "$2")" "$1" | cut -d' ' -f1
}

start_over() {
	cancel_all && flux job purge --force --num-limit=0
}

test_expect_success 'with no jobs, it says so and writes nothing' '
	refuses "no jobs to draw" flux job timeline &&
	refuses "no jobs to draw" flux job timeline -o out.svg &&
	! test -e out.svg
'

test_expect_success 'a job that has never run is a wait' '
	pretend held 0 --urgency=hold >held &&
	flux job timeline >out && grep "^1 job on 0 of 2 nodes" out && grep -x "1 pending" out &&
	flux job timeline -o out.svg &&
	shows "not bars" "legend == [\"1 pending\"]" "near(wait(\"held\").end, end)"
'

test_expect_success 'a job of each outcome runs' '
	flux queue stop &&
	pretend whole 0.3s -N2 -x >whole &&
	pretend flaky 0.1s -N2 -x --retry=1 $fails &&
	pretend slow 0 -N2 -x -t0.1s >slow &&
	flux queue start && flux job wait-event $(cat slow) clean &&
	pretend upper 0 -n1 -c2 --requires=rank:1 --wait-event=start >upper &&
	pretend lower 0 -n1 --requires=rank:1 --wait-event=start &&
	pretend dropped 0 --urgency=hold >dropped &&
	pretend last 0.1s -N1 -x --wait &&
	flux cancel $(cat upper dropped) &&
	flux job wait-event $(cat upper) clean &&
	flux job timeline -o out.svg
'

test_expect_success 'the legend counts them' '
	shows "legend == [\"2 completed\", \"1 running\", \"1 failed\", \"1 timed out\",
		\"2 canceled\", \"1 retry\", \"1 pending\"]"
'

test_expect_success 'a bar is at the times of its eventlog' '
	origin=$(time_of submit held) &&
	for name in whole slow upper; do
		shows "near(runs(\"$name\")[0].start, $(time_of alloc $name) - $origin)" \
			"near(runs(\"$name\")[0].end, $(time_of free $name) - $origin)" ||
			return 1
	done &&
	shows "near(runs(\"lower\")[0].end, end)"
'

test_expect_success 'jobs that share a node have their own cores' '
	shows "[b.place for b in runs(\"whole\")] == [(0, 1)]" \
		"runs(\"last\")[0].place == (0, 0.5)" \
		"runs(\"upper\")[0].place == (0.5, 0.75)" \
		"runs(\"lower\")[0].place == (0.75, 0.875)" \
		"\"2 cores on fake1\" in runs(\"upper\")[0].title"
'

test_expect_success 'each attempt has a bar, and a wait ends where its run begins' '
	shows "[b.outcome for b in runs(\"flaky\")] == [\"retried\", \"failed\"]" \
		"near(wait(\"flaky\").end, runs(\"flaky\")[0].start)" \
		"wait(\"dropped\").outcome == \"canceled\""
'

test_expect_success 'outcomes are told apart without colour, in any locale' '
	flux job timeline -w 1000 >out && grep "│" out >rows && ! grep "$escape" out &&
	LC_ALL=C flux job timeline -w 1000 >plain && ! LC_ALL=C grep "[^ -~]" plain &&
	for mark in R X T / ">"; do
		grep -F "$mark" rows && grep -F "|" plain | grep -F "$mark" || return 1
	done &&
	grep -F "[whole]█" out && grep -F "[whole]#" plain
'

test_expect_success 'it is as wide as the terminal, or --width, or else 80' '
	same $(flux job timeline | wc -L) 80 &&
	same $(flux job timeline -w 40 | wc -L) 40 &&
	same $(on_terminal 123 "flux job timeline --color=never" | wc -L) 123 &&
	same $(on_terminal 10 "flux job timeline --color=never" | wc -L) 40 &&
	refuses "width.*40" flux job timeline -w 39
'

test_expect_success 'a terminal gets colour, unless NO_COLOR is set' '
	on_terminal 80 "flux job timeline" | grep "$escape" &&
	on_terminal 80 "NO_COLOR=1 flux job timeline" >out && test -s out && ! grep "$escape" out &&
	NO_COLOR=1 flux job timeline --color | grep "$escape"
'

test_expect_success 'jobs are chosen by id, name, result or time' '
	flux job timeline -o out.svg $(cat whole slow whole) &&
	shows "legend == [\"1 completed\", \"1 timed out\"]" &&
	flux job timeline --name=upper | grep "^1 job on 1 of 2 nodes" &&
	flux job timeline -f failed,timeout | grep "^2 jobs" &&
	flux job timeline -o - --since=$(time_of finish slow) >out.svg &&
	shows "runs(\"last\") and not runs(\"whole\")" "near(wait(\"held\").start, 0)" &&
	refuses "no job matches" flux job timeline --queue=other &&
	refuses "either job ids or options" flux job timeline --name=slow $(cat slow) &&
	refuses "f2222" flux job timeline $(cat slow) f2222
'

test_expect_success 'utilisation is of the nodes that are drawn' '
	start_over &&
	pretend quarter 0.5s -n1 -g1 --wait &&
	flux job timeline >out &&
	grep -E "^(1[0-9]|2[0-5])% of 4 cores used .* of 1 GPU used" out &&
	grep "cores 100% │.*▂▂▂▂" out && grep "GPUs 100% │.*████" out
'

test_expect_success 'a file that cannot be written is named, and nothing is lost' '
	mkdir files files/folder.svg && echo mine >files/notes.txt && echo old >files/old.svg &&
	refuses "notes.txt.* must end in .svg" flux job timeline -o files/notes.txt &&
	refuses "cannot write none/a.svg: No such file" flux job timeline -o none/a.svg &&
	refuses "folder.svg: it is not a regular file" flux job timeline -o files/folder.svg &&
	refuses "old.svg: File too large" \
		sh -c "trap \"\" XFSZ; ulimit -f 1; exec flux job timeline -o files/old.svg" &&
	prints "mine old" cat files/notes.txt files/old.svg &&
	prints "folder.svg notes.txt old.svg" ls -A files
'

test_expect_success 'a file is replaced through a link, and keeps its mode' '
	chmod 640 files/old.svg && ln -s files/old.svg link.svg &&
	flux job timeline -o link.svg && test -L link.svg &&
	prints 640 stat -c %a files/old.svg && timeline-check.py files/old.svg "len(bars) == 1"
'

test_expect_success 'names stay text' '
	start_over &&
	pretend "$(printf "</text><a>&lt;]]>\033[31m\nb\302\233c\377d\357\277\277e漢字")" 0.2s --wait &&
	flux job timeline -o out.svg &&
	shows "\"a\" not in tags" "runs(\"</text><a>&lt;]]>?[31m?b?c\\ufffdd?e漢字\")" \
		"bars[0].name in texts" &&
	flux job timeline -w 200 >out && grep -F "[</text><a>&lt;]]>?[31m?b?c�d?e漢字]" out &&
	same $(wc -L <out) 200 &&
	LC_ALL=C flux job timeline -w 200 | grep -F "]]>?[31m?b?c?d?e??]"
'

test_expect_success 'an earlier attempt is drawn where it ran' '
	start_over &&
	flux resource drain 1 &&
	pretend moved 0.1s -N1 -x --retry=1000 $fails --wait-event=exception >moved &&
	flux resource undrain 1 && flux resource drain 0 &&
	eventually sh -c "test \"\$(flux jobs -no {ranks} $(cat moved))\" = 1" &&
	cancel_all && flux resource undrain 0 && flux job timeline -o out.svg &&
	shows "runs(\"moved\")[0].place == (0, 0.5)" "runs(\"moved\")[-1].place == (0.5, 1)"
'

test_expect_success 'it needs no scheduler' '
	flux module remove sched && test_when_finished "flux module load sched" &&
	flux job timeline | grep "^1 job on 2 nodes"
'

test_expect_success 'brokers of one host are told apart by rank' '
	flux start -s2 sh -c "flux run -N2 true && flux job timeline >out &&
		flux job timeline -o out.svg" &&
	grep ":0 │" out && grep ":1 │" out &&
	shows "[text[-2:] for text in texts if text[-2:-1] == \":\"] == [\":0\", \":1\"]"
'

test_expect_success 'many jobs are summed, and a lone failure still shows' '
	start_instance --conf=fake-resources.nnodes=1000 --conf=fake-resources.cores-per-node=5 \
		--conf=fake-resources.host-prefix=\"a-rather-long-name-for-a-node\" &&
	pretend many 0 --cc=1-4999 --wait-event=start >/dev/null &&
	test_must_fail pretend lone 0.01s $fails --wait &&
	flux job timeline -o out.svg && test $(wc -c <out.svg) -lt 200000 &&
	shows "cells == {\"running\", \"failed\"}" "not bars" "\"~for-a-node950\" in texts" \
		"legend == [\"4,999 running\", \"1 failed\"]" &&
	flux job timeline >out && test $(wc -l <out) -le 28 && grep "node945+ │.*X" out
'

test_done
