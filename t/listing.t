#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Filters, formats and statistics of flux jobs'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts='n[0-1]' --conf=policy.jobspec.defaults.system.queue=a \
	--conf='{"queues": {"a": {}, "b": {}, "idle": {}}}'

export XDG_CONFIG_HOME="$PWD/home" XDG_CONFIG_DIRS="$PWD/site"

names() {
	flux jobs -no "{name}" "$@"
}

# matching CONSTRAINT: the names of the jobs that job-list.list gives for it.
matching() {
	ask.py job-list.list "{\"max_entries\": 0, \"attrs\": [\"name\"],
		\"constraint\": $1}" >answer && jq -r ".jobs[].name" answer
}

test_expect_success 'set up a job of each kind' '
	flux queue start --all &&
	good=$(flux submit --wait --job-name=good --requires=rank:0 true) &&
	bad=$(flux submit --job-name=bad -q b --requires=rank:1 sh -c "exit 3") &&
	test_expect_code 3 flux job status $bad &&
	busy=$(occupy -N2 -t1h --job-name=busy) &&
	gone=$(flux submit --job-name=gone true) &&
	flux cancel -m "not now" $gone &&
	after=$(flux submit --job-name=after --dependency=afterok:$busy true) &&
	held=$(flux submit --job-name=held --urgency=0 -q b true) &&
	next=$(flux submit --job-name=next true) &&
	prints "next held after busy gone bad good" names -a
'

test_expect_success 'the default columns, with what each job waits for' '
	flux jobs | head -n1 | tr -s " " >header &&
	prints " JOBID QUEUE USER NAME ST NTASKS NNODES TIME INFO" cat header &&
	prints "eta|held|depends:after-success=$busy|n[0-1]|" \
		sh -c "flux jobs -no \"{contextual_info}|\" | sed s/^eta:[0-9.]*[mh]/eta/ | tr -d \"\n\""
'

test_expect_success 'queue, node, name and result filters combine' '
	prints "held bad" names -a -q b &&
	prints "next held after busy" names -q a -q b,idle &&
	prints "busy bad" names -a -i 1 &&
	prints "busy good" names -a --include="n0,other[1-3]" &&
	prints "" names -a -i 7 &&
	prints "held good" names -a --name=good --name=held &&
	prints "busy bad" names -f running,failed,canceled -i n1 &&
	prints "" names -f completed -q b &&
	prints "gone" names -f inactive -c1 &&
	refuses "include" flux jobs -i "n[1-"
'

test_expect_success '--since keeps the active jobs, and those that ended after' '
	prints "next held after busy gone" names --since=$(field {t_inactive} $bad) &&
	prints "gone bad good" names --since=-1h -f inactive &&
	prints "next held after busy" names --since=now &&
	refuses "future" flux jobs --since=tomorrow
'

test_expect_success 'every constraint of RFC 43 holds for active and stored jobs' '
	ended=$(field {t_inactive} $bad) &&
	prints "held bad" matching "{\"not\": [{\"queue\": [\"a\"]}]}" &&
	prints "busy bad" matching "{\"hostlist\": [\"n1\"]}" &&
	prints "after good" matching "{\"or\": [{\"states\": [\"depend\"]},
		{\"and\": [{\"ranks\": [\"0\"]}, {\"results\": [\"completed\"]}]}]}" &&
	prints "gone good" matching "{\"or\": [{\"name\": [\"gone\"]}, {\"results\": [1]}]}" &&
	prints "bad good" matching "{\"t_inactive\": [\"<=$ended\"]}" &&
	prints "good" matching "{\"t_inactive\": [\"<$ended\"]}" &&
	prints "gone bad" matching "{\"t_inactive\": [\">=$ended\"]}" &&
	prints "busy" matching "{\"t_run\": [\">$ended\"]}" &&
	prints "" matching "{\"userid\": [54321]}" &&
	refuses "bad value" ask.py job-list.list \
		"{\"max_entries\": 0, \"attrs\": [], \"constraint\": {\"t_run\": [\"5\"]}}" &&
	ask.py job-list.list-attrs | jq -e ".attrs | index(\"t_submit\")"
'

test_expect_success 'jobs are sorted by any fields' '
	prints "after bad busy gone good held next" names -a --sort=name &&
	prints "good bad busy gone after held next" names -a --sort=id &&
	prints "held bad next after gone busy good" \
		flux jobs -ano "sort:-queue,-t_submit {name}" &&
	prints "gone good bad" flux jobs -f inactive --sort=waitstatus -no "sort:name {name}" &&
	flux jobs -a --sort=name --json >out &&
	prints after jq -r ".jobs[0].name" out &&
	refuses "sort by .nme." flux jobs --sort=nme
'

test_expect_success 'statistics count all jobs, or those of some queues' '
	prints "1 running, 1 completed, 2 failed, 3 pending, 0 inactive purged" \
		flux jobs --stats-only &&
	prints "0 running, 0 completed, 1 failed, 1 pending, 0 inactive purged held" \
		names --stats -q b &&
	test_expect_code 1 flux jobs --stats-only -q idle &&
	refuses "no queue .c." flux jobs --stats-only -q c &&
	refuses "json" flux jobs --stats --json
'

test_expect_success 'they follow a job into another queue' '
	flux update $next queue=b &&
	flux jobs --stats-only -q b | grep " 2 pending" &&
	flux jobs --stats-only -q a | grep " 1 pending"
'

test_expect_success 'conversions and number formats' '
	prints "1h 1:00:00 3,600.0 3.6e+03 +2 0x10 200% 200.0%" field \
		"{duration!F} {duration!H} {duration:,.1f} {duration:.2g} {nnodes:+d} {urgency:#x} {nnodes!P} {nnodes:.1%}" $busy &&
	prints "- - [ ]" field "{t_run!D:h} {t_run!d:%Y::h} [{nodelist:1}]" $held &&
	prints "NAME bu+" flux jobs -o "{name:.3+}" $busy &&
	prints "NAME busy" flux jobs -o "?:{result}+:{name:.2}" $busy &&
	prints "JOBI+ $(echo $busy | cut -c1-4)+" flux jobs -w5 -o "{id} {name}" $busy &&
	refuses "did you mean .nodelist." flux jobs -o "{nodlist}" &&
	refuses "not supported" flux jobs -o "{id.words}"
'

test_expect_success 'memos are fields, and stay text' '
	flux job memo $busy a.b=7 note="$(printf "x\033[2J\302\233")" &&
	prints "USER.A.B|USER.A 7|{\"b\": 7}" flux jobs -o "{user.a.b}|{annotations.user.a}" $busy &&
	prints "x?[2J?" field {user.note} $busy &&
	field {annotations} $busy >out && flux jobs --json $busy >>out &&
	! grep -e "$(printf "\033")" -e "$(printf "\302\233")" out &&
	prints 7 sh -c "flux jobs --json $busy | jq .annotations.user.a.b"
'

test_expect_success 'the built-in formats' '
	for name in default cute long deps endreason; do
		flux jobs -o help | grep " $name " &&
		flux jobs -a -o $name >out && has_lines 8 out || return
	done &&
	prints "Canceled: not now Exit 3 Exit 0" flux jobs -f inactive -no {inactive_reason} &&
	flux jobs -o deps | grep "DEPEND  *after-success=$busy$" &&
	prints busy env FLUX_JOBS_FORMAT_DEFAULT={name} flux jobs -n $busy &&
	refuses "none of these: default, " flux jobs -o lung
'

test_expect_success 'a user names formats, and overrides those of the site' '
	mkdir -p home/flux site/flux &&
	echo "{\"formats\": {\"mine\": {\"format\": \"{id}\"},
		\"ours\": {\"format\": \"{queue}\"}}}" >site/flux/flux-jobs.json &&
	flux jobs -o get-config=deps | sed s/deps/mine/ >home/flux/flux-jobs.toml &&
	prints a flux jobs -no ours $busy &&
	same "$(flux jobs -o mine)" "$(flux jobs -o deps)" &&
	flux jobs -o get-config=deps >>home/flux/flux-jobs.toml &&
	refuses "flux-jobs.toml:4: formats.deps: a built-in" flux jobs -o mine
'

test_expect_success 'colour is for terminals, or on request' '
	esc=$(printf "\033") &&
	prints "busy ${esc}[1;31mbad${esc}[0m ${esc}[1;32mgood${esc}[0m" \
		names --color $busy $bad $good &&
	prints bad names --color=auto $bad &&
	script -qec "flux jobs $bad" /dev/null </dev/null | grep -F "${esc}[1;31m" &&
	NO_COLOR=1 script -qec "flux jobs $bad" /dev/null </dev/null >out &&
	grep bad out && ! grep "$esc" out
'

test_expect_success 'pgrep finds jobs by name and by range' '
	prints "$next $held $after" flux pgrep e &&
	prints "$busy $bad" flux pgrep -a "^b\w+$" &&
	prints "NAME gone" flux pgrep -a -o {name} "^g" $bad..$next &&
	prints "$next" flux pgrep -c1 -q b . &&
	test_expect_code 1 flux pgrep "\d" &&
	test_expect_code 2 flux pgrep "(" &&
	test_expect_code 2 flux pgrep a b &&
	test_expect_code 2 flux pgrep --bogus a
'

test_expect_success 'list-id can wait for a state, and pkill for the end' '
	background ask.py job-list.list-id \
		"{\"id\": $(flux job id $next), \"attrs\": [\"result\"], \"state\": 64}" >waited &&
	flux pkill --wait "^(busy|held)$" 2>err &&
	grep "Canceled 2 jobs" err &&
	prints "CA CA" flux jobs -no {status_abbrev} $busy $held &&
	wait $! &&
	prints 1 jq .job.result waited &&
	test_expect_code 1 flux pkill busy
'

test_expect_success 'usage and attempts are on record' '
	id=$(flux submit --retry=3 sh -c "test \$FLUX_JOB_ATTEMPT = 2") &&
	flux job status $id &&
	prints "2 Exit 0" field "{attempt} {inactive_reason}" $id &&
	test "$(field {usage.max_rss} $id)" -gt 100000 &&
	flux jobs --json $id | jq -e ".usage.cpu_time > 0 and .attempt == 2" &&
	prints "0 0.0" field "{usage.max_rss} {usage.cpu_time}" $gone
'

test_expect_success 'a long listing has each job once, even as they end' '
	flux submit --cc=1-2500 --job-name=many true | sort >ids &&
	flux jobs -a -c0 --name=many -no {id} | sort | test_cmp ids - &&
	flux job status $(cat ids) &&
	flux jobs -a -c0 -i 0-1 --name=many -no {id} | sort | test_cmp ids - &&
	flux jobs -an >out 2>err && has_lines 1000 out && grep "first 1000" err &&
	flux pgrep -a many >out 2>err && has_lines 1000 out && grep "first 1000" err
'

test_done
