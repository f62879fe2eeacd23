#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Submitting jobs and ensembles'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

test_expect_success 'submit prints an ASCII id, and does not wait' '
	LC_ALL=C.UTF-8 flux submit sleep 300 >id &&
	grep -Ex "f[1-9A-HJ-NP-Za-km-z]+" id &&
	prints "$(cat id)" flux jobs -no "{id}" &&
	cancel_all
'

test_expect_success '--wait returns the status, after clean, with no output' '
	test_expect_code 3 flux submit --wait sh -c "echo text; exit 3" >id &&
	has_lines 1 id &&
	prints INACTIVE field "{state}" $(cat id)
'

test_expect_success '--quiet prints no id' '
	prints "" flux submit --quiet --wait touch ran &&
	test -e ran
'

test_expect_success '--watch shows both streams' '
	test_expect_code 2 flux submit --quiet --watch \
		sh -c "echo out; echo err >&2; exit 2" >out 2>err &&
	prints out cat out &&
	grep -x err err
'

test_expect_success '--wait-event returns at that event' '
	id=$(flux submit --wait-event=start sleep 300) &&
	prints "submit validate depend priority alloc start" events $id &&
	cancel_all
'

test_expect_success '--wait-event fails if the job ends without it' '
	refuses no-such-event flux submit --quiet --wait-event=no-such-event true
'

test_expect_success '--cc makes a job for each number, with rising ids' '
	flux submit --cc=1-3,7 --wait true >ids &&
	has_lines 4 ids &&
	flux job id <ids | sort -nuc
'

test_expect_success '{cc} is replaced in arguments, and FLUX_JOB_CC is set' '
	prints_sorted "0-0:0 5-5:5 6-6:6" flux submit --cc=0,5-6 --quiet --watch \
		sh -c "echo {cc}-{cc}:\$FLUX_JOB_CC"
'

test_expect_success '{cc} is replaced in options' '
	mkdir d1 d2 &&
	flux submit --cc=1-2 -n{cc} --cwd=d{cc} --job-name=j{cc} --wait true >ids &&
	prints_sorted "j1:1:$PWD/d1 j2:2:$PWD/d2" \
		flux jobs -no "{name}:{ntasks}:{cwd}" $(cat ids)
'

test_expect_success 'copies that differ only in names still go in one request' '
	test_when_finished cancel_all &&
	set -- --output=out.{cc:02} --job-name=j{cc} --env=N=n{cc} &&
	KEPT={cc} flux submit --cc=1-2 --wait "$@" printenv N KEPT >ids &&
	prints "n1 {cc} n2 {cc}" cat out.01 out.02 &&
	prints "j1 j2" flux jobs -no "{name}" $(cat ids) &&
	flux job info $(tail -n1 ids) jobspec >spec &&
	prints "out.02 null" jq -r ".attributes.system | .shell.options.output.stdout.path, .ensemble" spec &&
	flux submit --cc=1-3 -N3 "$@" true 2>&1 | grep unsatisfiable >err &&
	has_lines 1 err
'

test_expect_success '--bcc does not set FLUX_JOB_CC' '
	prints_sorted "1: 2:" flux submit --bcc=1-2 --quiet --watch sh -c "echo {cc}:\$FLUX_JOB_CC" &&
	prints_sorted "1: 2: 2:" flux submit --bcc=1-2 -n{cc} --quiet --watch sh -c "echo {cc}:\$FLUX_JOB_CC" &&
	refuses "does not go with" flux submit --cc=1 --bcc=1 true
'

test_expect_success 'braces for the shell or awk pass through' '
	prints 8 flux submit --cc=7 --quiet --watch sh -c "x={cc}; echo \${x} | awk \"{print \\\$1 + 1}\""
'

test_expect_success 'a pipe that an option names serves every copy' '
	echo A=a | prints_sorted "a a a" \
		flux submit --cc=1-2 -n{cc} --env-file=/dev/stdin --quiet --watch printenv A
'

test_expect_success '--dry-run prints each copy' '
	flux submit --dry-run --cc=1-2 --job-name=j{cc} true >specs &&
	prints "j1 j2" jq -r .attributes.system.job.name specs
'

test_expect_success '--log takes ids and output, for all copies or for each' '
	echo old >log1 &&
	prints "" flux submit --cc=1-2 --log=log{cc} --log-stderr=errors --watch \
		sh -c "echo \$FLUX_JOB_ID >id{cc}; echo o{cc}; echo e{cc} >&2" &&
	prints "$(cat id2) o2" cat log2 &&
	has_lines 2 log1 &&
	prints "e1 e2" cat errors &&
	prints "" flux submit --quiet --log=both --watch sh -c "echo e >&2" &&
	prints e cat both &&
	refuses "no/log: No such" flux submit --log=no/log sleep 300 &&
	no_jobs
'

test_expect_success '--progress draws a bar on a terminal, and only there' '
	test_expect_code 1 script -qec \
		"flux submit --cc=0-1 --wait --progress --jps sh -c \"exit {cc}\"" /dev/null >screen &&
	grep "#\] 100.0% 2 of 2 done, 1 failed, .* job/s, 0:00:.. elapsed" screen &&
	flux submit --progress --wait true >id 2>err &&
	has_lines 1 id &&
	grep "not a terminal" err
'

test_expect_success '--progress draws nothing if every job is refused' '
	test_expect_code 1 script -qec "flux submit --cc=0-1 --progress -N99 true" /dev/null >screen &&
	grep unsatisfiable screen && ! grep "0 of 0" screen
'

test_expect_success '--progress keeps the counts, the rate and the time left true' '
	terminal.py "see: 75.0% 3 of 4 done, 1 failed, " "see: job/s, 0:00:" "see: left" ctrl:C -- \
		flux submit --cc=0-3 --quiet --wait --progress \
		sh -c "test {cc} = 3 && exec sleep 300; test {cc} != 1" >screen
	same $? 130 && cancel_all
'

test_expect_success '--progress fits a narrow terminal, and makes room for messages' '
	script -qec "stty cols 30; flux submit --wait --progress -t0.1s sleep 300" /dev/null >screen
	tr "\r" "\n" <screen | sed "s/^.\[K//" >lines &&
	grep "^flux-submit: .* exception type=timeout" lines &&
	grep -x "  0.0% 0 of 1 done, 0:00:.. e" lines &&
	grep -x "100.0% 1 of 1 done, 1 failed," lines
'

test_expect_success 'flux job submit takes JSON, from a file or standard input' '
	flux run --dry-run echo hi >spec &&
	prints hi flux job attach $(flux job submit spec) &&
	id=$(flux job submit --urgency=20 --flags=waitable <spec) &&
	prints 20 field "{urgency}" $id &&
	prints hi flux job attach $id
'

test_expect_success 'it takes YAML too' '
	sed "s/\$/\r/" >spec.yaml <<-\END &&
		version: 1
		resources:
		  - {type: slot, count: 2, label: &label default, with: [{type: core, count: 1}]}
		tasks:
		  - command: [/bin/echo, "1", 007] # a comment
		    slot: *label
		    count: {per_slot: 1}
		attributes:
		  system:
		    <<: {duration: 3600., cwd: /}
	END
	prints "1 007 1 007" flux job attach $(flux job submit spec.yaml)
'

test_expect_success 'and says what is wrong with anything else' '
	printf "a: 1\n b: 2\n" | refuses "JSON or YAML: line 2" flux job submit &&
	echo "&a [*a]" | refuses "too deep" flux job submit &&
	printf "a: 1\n---\nb: 1\n" | refuses "more than one" flux job submit &&
	refuses empty flux job submit /dev/null &&
	echo "{\"version\": 1}" | refuses resources flux job submit &&
	refuses "missing: No such" flux job submit missing
'

test_expect_success 'each copy has a jobspec of its own' '
	id=$(flux submit --cc=8-9 --wait echo {cc} | tail -n1) &&
	flux job info $id jobspec >spec &&
	prints "echo 9" jq -r ".tasks[0].command[]" spec
'

test_expect_success 'a bad copy stops the ensemble before any job is made' '
	mkdir only1 &&
	refuses only2 flux submit --cc=1-2 --cwd=only{cc} true
'

test_expect_success 'an ensemble gives its worst status' '
	test_expect_code 5 flux submit --cc=0-5 --wait sh -c "exit \$((5 - {cc}))"
'

test_expect_success '--watch -l says which job and task wrote a line' '
	flux submit --cc=1-2 -n2 -l --watch echo x >out &&
	for id in $(head -n2 out); do
		grep "$id.*0: x" out && grep "$id.*1: x" out || return
	done
'

test_expect_success 'each job of a large ensemble runs exactly once' '
	seq 1100 >expected &&
	flux submit --cc=1-1100 --quiet --watch echo {cc} >out &&
	sort -n out | cmp - expected &&
	no_jobs
'

test_expect_success '--wait reports a job that is cancelled' '
	background flux submit --wait hold pid >id 2>err &&
	eventually has_lines 1 pid &&
	eventually has_lines 1 id &&
	flux cancel $(cat id) &&
	test_expect_code 143 wait $! &&
	grep "type=cancel" err
'

test_expect_success 'a copy that can never run is named, and the others are waited for' '
	test_expect_code 1 flux submit --cc=1,99 --quiet --watch -N{cc} echo {cc} >out 2>err &&
	prints 1 cat out &&
	grep "copy 99: unsatisfiable" err
'

test_expect_success 'a long queue is cancelled whole, and none of it starts' '
	occupy -N"$(flux getattr size)" &&
	flux submit --cc=1-5000 --quiet --job-name=queued touch ran &&
	flux cancel --all 2>err &&
	grep "Canceled 5001 jobs" err &&
	flux jobs -c0 -f canceled --name=queued -no "{t_run}" >starts &&
	has_lines 5000 starts &&
	prints 0.0 uniq starts &&
	flux run true
'

test_expect_success '--wait has the status of jobs that ended before it asked' '
	test_expect_code 3 flux start --conf=fake-resources.nnodes=8 \
		flux submit --quiet --wait --cc=1-1500 \
		--setattr=system.exec.test.run_duration=0.000001 \
		--setattr=system.exec.test.wait_status=768 true
'

test_done
