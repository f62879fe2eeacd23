#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Running a job: its shape, its environment and its status'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

# shape OPTION...: NODES/TASKS/CORES of a job with those options.
shape() {
	id=$(flux submit --wait "$@" true) && field '{nnodes}/{ntasks}/{ncores}' "$id"
}

test_expect_success '-N, -n, -c and -x size a job' '
	prints 1/1/1 shape &&
	prints 1/3/3 shape -n3 &&
	prints 2/8/8 shape -n8 &&
	prints 1/2/4 shape -n2 -c2 &&
	prints 2/2/8 shape -N2 &&
	prints 2/2/2 shape -N2 -n2 &&
	prints 2/4/8 shape -N2 -n4 -c2 &&
	prints 1/2/4 shape -N1 -n2 -x &&
	prints 2/2/6 shape --nodes=2 --ntasks 2 --cores-per-task=3
'

test_expect_success 'tasks know their place' '
	prints_sorted "0/0/5/2 1/1/5/2 2/2/5/2 3/0/5/2 4/1/5/2" \
		flux run -N2 -n5 sh -c "
			echo \$FLUX_TASK_RANK/\$FLUX_TASK_LOCAL_ID/\$FLUX_JOB_SIZE/\$FLUX_JOB_NNODES"
'

test_expect_success 'FLUX_JOB_ID is the id that submit printed' '
	id=$(flux submit -N2 printenv FLUX_JOB_ID) &&
	prints "$id $id" flux job attach $id
'

test_expect_success 'FLUX_JOB_TMPDIR is one a node, and goes with the job' '
	flux run -N2 -n4 sh -ec "
		mkdir -p \"\$FLUX_JOB_TMPDIR/a/b\"
		chmod 500 \"\$FLUX_JOB_TMPDIR/a\" 2>/dev/null
		printenv FLUX_JOB_TMPDIR" >out &&
	sort -u out >dirs &&
	has_lines 2 dirs &&
	while read -r dir; do test ! -e "$dir" || return; done <dirs
'

test_expect_success 'arguments arrive unchanged' '
	set -- "" "a b" "\$HOME" "*" -n --cc=1 "{cc}" "{{.Id}}" "\"\\" "a${LF}b" é \
		"$(printf "caf\351 \377\376 \355\240\200")" &&
	printf "[%s]" "$@" >expected &&
	flux run printf "[%s]" "$@" >out &&
	cmp expected out
'

test_expect_success 'so do long ones, and very many' '
	set -- "$(head -c 100000 /dev/zero | tr "\0" "\351")" $(seq 20000) &&
	printf "%s\n" "$@" >expected &&
	flux run printf "%s\n" "$@" >out &&
	cmp expected out
'

test_expect_success 'the environment arrives unchanged' '
	set -- EMPTY= "a.b=c=d" "LINES=a${LF}b" "BASH_FUNC_f%%=() { :; }" \
		"$(printf "N\351=caf\351")" "LONG=$(seq 20000)" &&
	env "$@" env -0 | grep -Ezv "^(FLUX|PMIX?|OMPI|MPIR|MV2)_" | sort -z >expected &&
	env "$@" flux run env -0 | grep -Ezv "^(FLUX|PMIX?|OMPI|MPIR|MV2)_" | sort -z >out &&
	cmp expected out
'

test_expect_success 'a jobspec stays JSON when its bytes are not UTF-8' '
	id=$(flux submit echo "$(printf "caf\351")") &&
	flux job info $id jobspec >spec &&
	prints "caf$(printf "\357\277\275")" jq -r ".tasks[0].command[1]" spec
'

test_expect_success 'a job runs where it was submitted, or in --cwd' '
	dir=$(printf "a b\351") &&
	mkdir "$dir" &&
	(cd "$dir" && prints "$PWD" flux run pwd) &&
	prints "$PWD/$dir" flux run --cwd="$dir" pwd &&
	prints "/ /" flux run -N2 --cwd=/ pwd
'

test_expect_success 'the program is found on the PATH of the job' '
	mkdir bin &&
	printf "#!/bin/sh\necho found\n" >bin/mine &&
	chmod +x bin/mine &&
	prints found env PATH="$PWD/bin:$PATH" flux run mine &&
	prints found flux run --cwd=bin ./mine
'

test_expect_success 'a task starts with no signal blocked or ignored' '
	prints "0000000000000000 0000000000000000" \
		flux run sed -En "s/^Sig(Blk|Ign):\t//p" /proc/self/status
'

test_expect_success 'variables keep their order, whatever the last job had' '
	flux run "--env=-*" --env=B=2 --env=A=1 /usr/bin/env >first &&
	flux run "--env=-*" --env=A=1 --env=B=2 /usr/bin/env >second &&
	prints "B=2 A=1" grep "^[AB]=" first &&
	prints "A=1 B=2" grep "^[AB]=" second
'

test_expect_success 'the status is the worst of the tasks' '
	test_expect_code 3 flux run -N2 -n4 sh -c "exit \$FLUX_TASK_RANK" &&
	test_expect_code 4 flux run -N2 -n4 sh -c "exit \$((4 - FLUX_TASK_RANK))" &&
	test_expect_code 255 flux run sh -c "exit 255"
'

test_expect_success 'a signal gives 128 more, and is named' '
	test_expect_code 137 flux run -N2 sh -c "
		test \$FLUX_TASK_RANK = 0 && exit 100; kill -KILL \$\$" 2>err &&
	grep "task 1 .*signal 9" err
'

test_expect_success 'a missing program gives 127, and an unusable one 126' '
	test_expect_code 127 flux run -N2 -n4 no-such-program 2>err &&
	grep no-such-program err &&
	has_lines 1 err &&
	test_expect_code 126 flux run ./spec 2>err &&
	grep "spec.*Permission denied" err
'

# nodes TASKMAP: the broker of each of six tasks, in order.
nodes() {
	flux run -l -N2 -n6 --taskmap="$1" flux getattr rank >labelled &&
		sort labelled | cut -d' ' -f2
}

test_expect_success '--taskmap places the tasks' '
	prints "0 0 0 1 1 1" nodes block &&
	prints "0 1 0 1 0 1" nodes cyclic &&
	prints "0 0 1 1 0 1" nodes cyclic:2 &&
	prints "1 1 1 0 0 0" nodes "manual:[[1,1,3,1],[0,1,3,1]]"
'

test_expect_success '--taskmap=hostfile takes a file as people save it' '
	printf "b\r\na\r\na\r\nb" >hosts &&
	prints_sorted "0: b 1: a 2: a 3: b" flux start -s2 --test-hosts=a,b \
		flux run -l -N2 -n4 --taskmap=hostfile:hosts flux getattr hostname
'

test_expect_success '-o and -t are recorded in the jobspec' '
	flux run --dry-run --rlimit="-*" -t 1.5 -o flag -o a.b=2 -o text=x -o "list=[1]" true >spec &&
	prints "90 {\"a\":{\"b\":2},\"flag\":1,\"list\":[1],\"text\":\"x\"}" \
		jq -Sc ".attributes.system | .duration + 0, .shell.options" spec
'

test_expect_success 'run --wait-event returns while the job runs' '
	test_when_finished cancel_all &&
	flux run --wait-event=start --job-name=left sleep 300 &&
	prints "left RUN" flux jobs -no "{name} {state}"
'

test_expect_success 'flux mini run and submit are the same commands' '
	prints_sorted "0: x 1: x" flux mini run -l -N2 echo x &&
	test_expect_code 4 flux job status $(flux mini submit sh -c "exit 4")
'

test_done
