#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Shell options, and what a task is told'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts=a,b

# quietly COMMAND...: it succeeds, with nothing on stderr.
quietly() {
	"$@" 2>err && test_must_be_empty err
}

test_expect_success 'a mistyped option warns, once, and the job runs' '
	prints "ran ran" flux run -N2 -o cpu-afinity=off -o oom.adjst=5 echo ran 2>err &&
	grep "cpu-afinity .*did you mean cpu-affinity?" err &&
	grep "oom.adjst .*did you mean oom.adjust?" err &&
	has_lines 2 err
'

test_expect_success 'the warning goes where the errors of the job do' '
	flux submit --wait -N2 --error=errors -o cpu-afinity=off true &&
	prints 1 grep -c "did you mean cpu-affinity?" errors
'

test_expect_success 'a warning also names one that only flux-core has' '
	flux run -N2 -o sysmon -o hwloc.xmlfile true 2>err &&
	grep "sysmon is not supported" err &&
	grep "hwloc is not supported" err &&
	has_lines 2 err
'

test_expect_success 'an option for a plugin is silent' '
	quietly flux run -o site.colour=blue true &&
	echo "return shell.options.mps, shell.options.sysmon" >site.lua &&
	quietly flux run -o userrc=site.lua -o mps -o sysmon true
'

test_expect_success 'rlimit sets soft limits, for that job alone' '
	look="ulimit -Sn; ulimit -St; ulimit -Hn" &&
	usual=$(flux run -o "rlimit={}" sh -c "$look" | paste -sd" ") &&
	prints "17 99 $(ulimit -Hn)" \
		flux run -o "rlimit={\"nofile\":17,\"cpu\":99}" sh -c "$look" &&
	prints "$usual" flux run -o "rlimit={}" sh -c "$look"
'

test_expect_success 'a limit above the hard one is lowered, with one warning' '
	hard=$(ulimit -Hn) &&
	prints "$hard $hard" flux run -N2 -o rlimit.nofile=-1 sh -c "ulimit -n" 2>err &&
	grep "rlimit.nofile is lowered to $hard, the hard limit on a" err &&
	has_lines 1 err
'

test_expect_success 'per-resource decides the number of tasks' '
	where="echo \$FLUX_TASK_RANK/\$FLUX_JOB_SIZE\$(flux getattr hostname)" &&
	prints_sorted "0/4a 1/4a 2/4b 3/4b" flux run -N2 -n2 \
		-o per-resource.type=node -o per-resource.count=2 sh -c "$where" &&
	prints_sorted "0/4a 1/4b 2/4a 3/4b" flux run -N2 -n2 -c2 --taskmap=cyclic \
		-o per-resource.type=core sh -c "$where" &&
	flux run -N1 -n1 -x -o per-resource.type=core -o per-resource.count=3 echo >out &&
	has_lines 12 out
'

test_expect_success 'gpu-affinity divides, maps or leaves the GPUs' '
	cat >gpus.sh <<-\END &&
	for mode in on per-task "map:1;0,1" off; do
		CUDA_VISIBLE_DEVICES=mine flux run -n2 -g1 -l -o "gpu-affinity=$mode" \
			printenv CUDA_VISIBLE_DEVICES | sort | cut -c4-
	done
	END
	prints "0,1 0,1 0 1 1 0,1 mine mine" with_gpus flux start sh gpus.sh
'

test_expect_success 'oom.adjust is for the tasks, and not the next job' '
	usual=$(flux run cat /proc/self/oom_score_adj) &&
	prints "777 777" flux run -n2 -o oom.adjust=777 cat /proc/self/oom_score_adj &&
	prints "$usual" flux run cat /proc/self/oom_score_adj
'

test_expect_success 'tags in arguments are filled in, and other braces stay' '
	prints_sorted "0@a 1@b" flux run -N2 echo "{{task.id}}@{{node.name}}" &&
	flux run sh -c "test {{id}}:{{tmpdir}} = \$FLUX_JOB_ID:\$FLUX_JOB_TMPDIR" &&
	prints "{{.State}} {{ {a}}" quietly flux run echo "{{.State}}" "{{" "{a}}"
'

test_expect_success 'env-expand sets variables from templates' '
	prints_sorted "0/2 1/2" flux run -N2 -o "env-expand.T=t{{task.id}}" \
		-o "env-expand.N=n{{size}}" sh -c "echo \${T#t}/\${N#n}" &&
	prints t0 flux run -o "env-expand.T=t{{task.id}}" flux run printenv T
'

test_expect_success 'a bad value fails the job, naming the option' '
	while read -r option message; do
		test_expect_code 1 flux run -o "$option" touch ran </dev/null 2>err &&
		grep -F "$message" err || return
	done <<-\END &&
	rlimit.stak=1 did you mean rlimit.stack?
	rlimit.cpu=soon rlimit.cpu must be a whole number
	cpu-affinity=pertask did you mean per-task?
	gpu-affinity=map:a gpu-affinity:
	per-resource.type=gpu per-resource.type must be node or core
	oom.adjust=1001 oom.adjust:
	signal=USR1@3s use --signal
	signal.signum=NOPE signal.signum:
	signal.timeleft=soon signal.timeleft:
	env-expand=x env-expand needs
	END
	test ! -e ran
'

test_expect_success 'a task knows its attempt, and the jobs around it' '
	prints 0 flux run printenv FLUX_JOB_ATTEMPT &&
	FLUX_ENCLOSING_ID=stale flux run sh -c \
		"test \$FLUX_JOB_ID_PATH,\$FLUX_ENCLOSING_ID = /\$FLUX_JOB_ID," &&
	cat >nest <<-\END &&
	#!/bin/sh
	test "$FLUX_JOB_ID_PATH" = "$1/$FLUX_JOB_ID" || exit
	test "$FLUX_ENCLOSING_ID" = "${1##*/}" || exit
	case $1 in /*/*) echo deep && exit ;; esac
	exec flux start flux run ./nest "$FLUX_JOB_ID_PATH"
	END
	chmod +x nest &&
	prints deep flux run ./nest ""
'

test_done
