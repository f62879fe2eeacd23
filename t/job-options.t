#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The options that run, submit and bulksubmit share'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

# system FILTER OPTION...: that part of attributes.system, on one line.
system() {
	filter=$1 && shift &&
		flux run --dry-run "$@" true >spec &&
		jq -Scr ".attributes.system | $filter" spec
}

# shape OPTION...: NODES/CORES/TASKS of a job with those options.
shape() {
	flux run -v "$@" echo >lines 2>id &&
		field "{nnodes}/{ncores}/$(wc -l <lines)" "$(sed -n 's/^jobid: //p' id)"
}

# variables OPTION...: what a job sees of A, B and C.
variables() {
	env A=1 AB=4 B=2 flux run "$@" /bin/sh -c 'echo "$A,$B,$C"'
}

test_expect_success 'a job is sized by its resources' '
	prints 1/3/3 shape --cores=3 &&
	prints 2/4/2 shape --cores=4 -N2 &&
	prints 2/8/6 shape -N2 --tasks-per-node=3 &&
	prints 1/2/4 shape --cores=2 --tasks-per-core=2 &&
	prints 1/4/4 shape -N1 --tasks-per-core=1 &&
	flux run --dry-run -N2 --gpus-per-node=3 true >spec &&
	prints "true 1 3" jq ".resources[0] | .exclusive, .with[0].with[].count" spec
'

test_expect_success 'sizes that contradict each other are refused' '
	refuses "do not go with" flux run -n2 --cores=2 true &&
	refuses "evenly" flux run -N2 --cores=5 true &&
	refuses "evenly" flux run -N2 --cores=1 true &&
	refuses "needs --nodes" flux run --gpus-per-node=1 true &&
	refuses "needs --nodes or --cores" flux run --tasks-per-node=1 true &&
	refuses "tasks-per-core" flux run -N1 --tasks-per-node=1 --tasks-per-core=1 true &&
	refuses "resources-shape is not supported" flux run --resources-shape=slot true
'

test_expect_success 'rules of --env apply in order' '
	prints ",2,3" variables --env=-A --env=C=3 &&
	prints "1,," variables --env-remove="*" --env=A &&
	prints ",2," variables --env="-/A\$/" &&
	prints "1,2," variables --env="-/.*/" --env="/[AB]/" &&
	prints ",2," variables --env="-/[\\dA]/" &&
	prints "5,2," variables --env=A=5 --env="A*" &&
	prints "1:x,,1:x2\$" variables --env="A=\$A:x" --env=-B --env="C=\${A}\$B\$\$" &&
	prints "{\"B\":\"2\"}" env B=2 AB=4 sh -c "
		flux run --dry-run --env=-* --env=/B\$ true | jq -c .attributes.system.environment"
'

test_expect_success 'a value may have tags, which each task fills in' '
	prints_sorted "1-0,2,1-0 1-1,2,1-1" \
		variables -n2 --env="A=\$A-{{task.id}}" --env="C=\$A" &&
	prints "3,2," variables --env="A={{id}}" --env=A=3 &&
	prints ",2," variables --env="A={{id}}" --env=-A
'

test_expect_success 'a file of rules is read as people save it' '
	printf "\357\273\277-B\r\n\r\n# note\r\n  A=a b \r\n^~/more" >rules &&
	printf "export C=\"\$A!\"\nexport B=\047\$A\047\n" >more &&
	prints "a b,\$A,a b!" variables --env-file=rules &&
	prints "a b,\$A,a b!" variables --env=^rules
'

test_expect_success 'a bad rule is refused, with its place' '
	printf "A=1\nB=\$UNSET_HERE\n" >bad &&
	refuses "bad:2: .*UNSET_HERE is not set" flux run --env-file=bad true &&
	echo ^circle >circle &&
	refuses "includes itself" flux run --env-file=circle true &&
	echo A=1 | iconv -t UTF-16 >wide &&
	refuses "UTF-8" flux run --env-file=wide true &&
	refuses "missing: No such" flux run --env-file=missing true &&
	refuses "cannot expand" flux run --env="A=\${B:-x}" true &&
	refuses "regular expression" flux run --env="-/(" true &&
	refuses "name" flux run --env="A = 1" true
'

test_expect_success 'limits follow the submitter, and the rules of --rlimit' '
	prints 200 sh -c "ulimit -Sn 200 && flux run sh -c \"ulimit -n\"" &&
	prints 123 flux run --rlimit=nofile=123 sh -c "ulimit -n" &&
	prints "as core cpu data fsize nofile nproc rss stack" system ".shell.options.rlimit | keys[]" &&
	prints "core memlock" system ".shell.options.rlimit | keys[]" --rlimit="-*,core" --rlimit="mem*" &&
	prints -1 system .shell.options.rlimit.stack --rlimit=stack=unlimited &&
	prints null system .shell --rlimit="-*" &&
	refuses "did you mean .nofile." flux run --rlimit=nofiles=1 true &&
	refuses "many" flux run --rlimit=nofile=many true
'

test_expect_success 'streams go to and come from files' '
	echo text >in &&
	prints "" flux run -l --input=in --output="{{name}}.out" --error=err \
		sh -c "cat; echo e >&2" &&
	prints "0: text 0: e" cat sh.out err &&
	prints o flux run --output=x --output=none echo o &&
	prints "none none" system ".shell.options.output | .stdout, .stderr | .buffer.type" -u
'

test_expect_success 'run --input may name the tasks that get the input' '
	echo text | prints "1: text" flux run -l -n3 --input=1 cat &&
	refuses "no task 3" flux run -n3 --input=2-3 cat &&
	refuses "only .flux run." flux submit --input=0 cat
'

test_expect_success 'an unknown tag is refused, except in an argument' '
	for option in --output= --error= --input= --env=A=; do
		refuses "idd.*did you mean" flux run "$option{{idd}}" true || return
	done &&
	prints "{{.State}}" flux run echo "{{.State}}"
'

test_expect_success '--add-file carries a file, or lines of text' '
	printf "\377\0" >bytes &&
	chmod 640 bytes &&
	flux run --add-file=bytes --add-file="hi:700=#!/bin/sh${LF}echo hi" sh -c "
		cmp bytes \$FLUX_JOB_TMPDIR/bytes && cd \$FLUX_JOB_TMPDIR && ./hi && stat -c %a bytes" >out &&
	prints "hi 640" cat out &&
	refuses "missing: No such" flux run --add-file=missing true &&
	refuses "reserved" flux run --add-file=script=bytes true &&
	refuses "plain file name" flux run --add-file=../x=bytes true
'

test_expect_success '--signal has defaults for both parts' '
	prints "12 120" system ".shell.options.signal[] + 0" --signal=USR2@2m &&
	prints "10 5" system ".shell.options.signal[] + 0" --signal=@5 &&
	prints "15 60" system ".shell.options.signal[] + 0" --signal=15 &&
	refuses "not a signal" flux run --signal=LOUD true &&
	refuses "not a duration" flux run --signal=@soon true
'

test_expect_success '--urgency and --flags go with the request' '
	id=$(flux submit --wait --urgency=expedite --flags=waitable,novalidate --debug true) &&
	flux job eventlog --format=json $id >log &&
	prints "31 14" jq "select(.name == \"submit\").context | .urgency, .flags" log &&
	refuses "0 to 31" flux submit --urgency=32 true &&
	refuses "fast" flux submit --flags=fast true
'

test_expect_success 'a begin time is a dependency, like any other' '
	prints "afterok=f1 afterok=f2 begin-time=1893484800.000000" \
		system ".dependencies[] | .scheme + \"=\" + .value" \
		--dependency=afterok:f1:f2 --begin-time="$(date -d @1893484800 "+%F %T")" &&
	prints true system "(.dependencies[0].value | tonumber) - now | . > 3000 and . <= 3601" \
		--begin-time=+1h &&
	refuses "not a time" flux run --begin-time=soon true &&
	refuses "names no job" flux run --dependency=afterok: true
'

test_expect_success 'the queue, bank, retries and constraints are recorded' '
	prints "q b 2" system ".queue, .bank, .retry" -q q -B b --retry=2 &&
	prints "{\"and\":[{\"properties\":[\"a\"]},{\"ranks\":[\"0\"]}]}" \
		system .constraints --requires=a --requires=rank:0 &&
	refuses "requires" flux run --requires="(a" true &&
	refuses "retry" flux run --retry=-1 true
'

test_expect_success '--setattr and --setopt take text, JSON or a file, and have the last word' '
	printf "\357\273\277{\"k\": [1]}\r\n" >value.json &&
	flux run --dry-run -S a -S system.b=x -S user.c=[2] -S .user.d=null -S ^e=value.json \
		-o ^f=value.json -S duration=5 -t1 true >spec &&
	prints "[1,\"x\",{\"c\":[2],\"d\":null},[1],[1],5]" jq -c ".attributes |
		[.system.a, .system.b, .user, .system.e.k, .system.shell.options.f.k, .system.duration]" spec &&
	refuses "rules:1: this is not JSON" flux run -S ^a=rules true &&
	refuses "plain value" flux run -S cwd.x=1 true
'

test_expect_success 'run -v names the job, and -vv its events' '
	flux run -v printenv FLUX_JOB_ID >id 2>err &&
	prints "jobid: $(cat id)" cat err &&
	flux run -vv true 2>err &&
	grep alloc err
'

test_expect_success 'the time limits that tools send are understood' '
	prints 120 system ".duration + 0" --time=2m &&
	prints 5400 system ".duration + 0" --time-limit=01:30:00 &&
	prints 86401 system ".duration + 0" -t 1-00:00:01 &&
	prints 900 system ".duration + 0" -t15m
'

test_expect_success 'the command line of Nextflow runs' '
	mkdir work && echo pwd >script &&
	flux submit --setattr=cwd="$PWD/work" --job-name=\"nf\" --output=log --cores-per-task=2 \
		--time-limit=10 /bin/bash "$PWD/script" >id &&
	has_lines 1 id &&
	flux job status $(cat id) &&
	prints "$PWD/work" cat work/log &&
	prints \"nf\" field "{name}" $(cat id)
'

test_expect_success 'so do those of Makeflow, HPC-launcher, MFC, Maestro, ATS and others' '
	id=$(flux submit --flags=waitable --nodes=1 --cores=2 --gpus-per-node=0 sh -c true |
		flux job id --to=dec) &&
	prints "" flux run -N2 -n2 -u -onosetpgrp --gpus-per-task 0 --exclusive \
		--setattr=system.cwd="$PWD/work" --output=o --error=e --env=K=V --job-name x \
		--bank b --dependency afterok:$id --time=5m printenv K &&
	prints "V V" cat work/o &&
	flux run --nodes=2 --ntasks=4 -o spindle.level=off --exclusive true &&
	flux run -n 2 -N 1 -c 2 -o site=a,other=b true &&
	prints 1 flux run -t1m --requires=-rank:0 -N1 --exclusive -n1 -c1 -g0 --job-name X \
		flux getattr rank &&
	flux run -x -N 2 -n 3 true &&
	flux run -o pmi=simple -n 2 true &&
	flux run --dry-run -n 1 -N 1 --exclusive -g=1 -t 5m --queue q true >spec &&
	prints gpu jq -r ".resources[0].with[0].with[1].type" spec
'

test_done
