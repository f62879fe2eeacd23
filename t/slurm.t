#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='An instance under Slurm'
cluster='5 --slurm --gpus'
# Only the backfill scheduler starts a heterogeneous job.
export TESTCLUSTER_SLURM_CONF=SchedulerParameters=bf_interval=1
. "$(dirname "$0")/launchers.sh"

test "$(nproc)" -lt 2 || test_set_prereq TWO_CPUS
if test_have_prereq CLUSTER && as_tester test -x "$flux" -a -r "$test_source"; then
	test_set_prereq TESTER
fi

# A job that saves its state on SIGTERM, and an initial program that then still
# has its instance.  Slurm may signal either of them more than once.
cat >job <<-\END
	trap 'trap "" TERM; echo saved $(hostname); exit' TERM ALRM
	echo $$ >>$1.tasks
	while :; do sleep 1 & wait; done
END
cat >program <<-\END
	id=$(flux submit -N$(flux getattr size) --output=$1.saved sh job $1)
	finish() {
		trap '' TERM
		flux job wait-event -q $id clean
		flux overlay status >$1.tree
		exit 5
	}
	trap 'finish $1' TERM
	echo >$1.ready
	while :; do sleep 1 & wait; done
END

# Slurm looks at time limits only twice a minute, so this runs beside the rest,
# on nodes that they do not get.
test_expect_success CLUSTER 'a job is left to reach its time limit' '
	background srun -N2 -w node3,node4 --exclusive -t1 -J doomed \
		flux start sh program doomed 2>doomed.err &&
	doomed=$! &&
	eventually has_lines 2 doomed.tasks && eventually test -e doomed.ready &&
	scontrol update job="$(squeue -h -n doomed -o %A)" EndTime=now+1 &&
	scontrol update node=node3,node4 state=drain reason=taken
'

for how in pmi2:simple pmix:pmix none:slurm; do
	mpi=${how%:*} method=${how#*:}
	test_expect_success CLUSTER "srun --mpi=$mpi: one instance, and its exit status" '
		prints "$method node0 node1 node2" srun -N3 --mpi=$mpi flux start "$describe" &&
		test_expect_code 7 srun -N3 --mpi=$mpi flux start sh -c "exit 7"
	'
	test_expect_success CLUSTER "srun --mpi=$mpi: text of every length gets through" '
		prints "$method $method" srun -N2 --mpi=$mpi $every_length
	'
	test_expect_success CLUSTER "srun --mpi=$mpi: its variables reach no job" '
		MINE=1 srun -N2 --mpi=$mpi flux start "env; flux run -N2 -o pmi=off env" >out &&
		same "$(grep -c ^MINE= out)" 3 &&
		! grep -E "^(SLURM|SRUN_|PMI)" out
	'
done

for how in none:libpmi pmi2:libpmi2; do
	mpi=${how%:*} method=${how#*:}
	test_expect_success CLUSTER "brokers meet through the $method of Slurm" '(
		export FLUX_PMI_CLIENT_METHODS=$method &&
		prints "$method node0 node1 node2" srun -N3 --mpi=$mpi flux start "$describe" &&
		prints "$method $method" srun -N2 --mpi=$mpi $every_length
	)'
done

test_expect_success CLUSTER 'a launcher that sets only what aprun does gets the library that works' '
	prints "libpmi node0 node1" srun -N2 sh -c \
		"ALPS_APP_PE=\$SLURM_PROCID exec flux start \"\$describe\""
'

test_expect_success CLUSTER 'with no PMI, ranks follow an uneven layout on part of an allocation' '
	salloc -Q -N3 srun -w "node[1-2]" -N2 -n5 -O -m cyclic sh -c "
		echo \$SLURM_PROCID \$(hostname) >>layout
		exec flux start flux hostlist -e instance" >hosts &&
	same "$(cat hosts)" "$(sort -n layout | cut -d" " -f2 | paste -sd" ")"
'

test_expect_success TESTER 'that needs no privilege' '
	prints "slurm node0 node1 node2" as_tester srun -N3 flux start "$describe"
'

test_expect_success CLUSTER 'one step may start one instance after another' '
	prints "2 2" srun -N2 sh -c "flux start flux getattr size && flux start flux getattr size"
'

test_expect_success CLUSTER 'the initial program has the input of srun' '
	echo hello | prints hello srun -N2 flux start head -n1
'

test_expect_success CLUSTER 'srun --pty gives a shell' '
	test_expect_code 3 terminal.py see:prompt "type:flux getattr size | tr 2 @" see:@ \
		"type:exit 3" -- srun -N2 --pty flux start
'

test_expect_success CLUSTER 'without it, a shell is refused with that advice' '
	test_must_fail srun flux start </dev/null 2>err &&
	grep "not a terminal .*or use srun --pty" err
'

test_expect_success CLUSTER 'a heterogeneous job needs a PMI, and each task says so' '
	prints 2 srun -Q --mpi=pmi2 -N1 : -N1 flux start flux getattr size &&
	cannot_meet "does not serve a heterogeneous job; try srun --mpi=pmi2" \
		srun -Q -N1 : -N1 flux start echo alone &&
	same "$(grep -c heterogeneous .stderr)" 2
'

test_expect_success CLUSTER 'an instance in an instance is not taken for a task of srun' '
	prints "1 single" srun -N2 flux start flux start \
		"flux getattr size; flux getattr broker.boot-method"
'

test_expect_success CLUSTER 'tasks that cannot meet say what to do, and start nothing' '
	cannot_meet "that srun started: .*needs srun on the PATH.*try srun --mpi=pmi2" \
		srun -N2 env PATH=/nowhere "$flux" start /bin/echo alone &&
	cannot_meet "libpmi2: the library knows of no other task" \
		env FLUX_PMI_CLIENT_METHODS="simple libpmi2 single" srun -N2 flux start echo alone
'

test_expect_success CLUSTER 'if the second step is refused, the reason is passed on' '
	cannot_meet "slurm: srun: error: .*Invalid job id" srun -N2 env SLURM_JOB_ID=9999 \
		flux start -Sbroker.phase-timeout=3s echo alone
'

test_expect_success CLUSTER 'a task that never comes is not waited for for ever' '
	for mpi in none pmi2 pmix; do
		cannot_meet "within 1s .*have every task run" srun -N2 --mpi=$mpi sh -c "
			if test \$SLURM_PROCID = 1; then exec await-file $mpi.over; fi
			flux start -Sbroker.phase-timeout=1s echo alone
			status=\$?; touch $mpi.over; exit \$status" || return
	done
'

test_expect_success CLUSTER 'instances of one can be asked for' '
	prints "1 1" env FLUX_PMI_CLIENT_METHODS=single srun -N2 flux start flux getattr size
'

test_expect_success CLUSTER 'a bad option is reported once' '
	test_must_fail srun -N3 flux start -Stbon.topo=star true 2>err &&
	same "$(grep -c flux-broker err)" 1
'

test_expect_success CLUSTER,TWO_CPUS 'an instance has only the CPUs of its tasks' '
	prints 2 srun -N2 -c1 flux start flux resource list -no {ncores} &&
	echo "hwloc-calc -I core \$(hwloc-bind --get)" >core &&
	salloc -Q -N1 --exclusive sh -ec "
		srun -n1 --cpu-bind=map_cpu:1 flux start flux run sh core
		srun -n1 --cpu-bind=map_cpu:1 sh core" >out &&
	has_lines 2 out && same "$(uniq out | wc -l)" 1
'

test_expect_success CLUSTER 'and only their GPUs, which may be none' '(
	export HWLOC_XMLFILE=$test_source/lib/gpus.xml &&
	prints 0 srun -N2 flux start flux resource list -no {ngpus} &&
	prints 2 srun -N2 --gres=gpu:1 flux start flux resource list -no {ngpus} &&
	prints 1 srun -N1 -n2 -O --gres=gpu:2 --gpu-bind=map_gpu:1,1 \
		flux start flux run -g1 printenv CUDA_VISIBLE_DEVICES
)'

# ends: prints when Slurm says that the job named so ends.
cat >ends <<-\END
	SLURM_TIME_FORMAT=%s squeue -h -n "$1" -o %e
END

test_expect_success CLUSTER 'it ends when its Slurm job does, and so do its jobs' '
	srun -N2 -t5 -J timed flux start "
		sh ends timed; flux getattr expiration
		flux jobs -no {expiration:.0f} \$(flux submit --wait-event=start sleep 300)
		flux job timeleft >left; flux run flux job timeleft >>left
		flux run -t1m flux job timeleft >short
		flux run -t10m true 2>long; :" >out &&
	has_lines 3 out && same "$(uniq out | wc -l)" 1 &&
	same "$(awk "\$1 > 60 && \$1 <= 300" left | wc -l)" 2 &&
	test "$(cat short)" -le 60 &&
	grep "job duration (10m) exceeds remaining instance lifetime" long
'

test_expect_success CLUSTER 'or when its step does, if that is sooner; or never' '
	left=$(salloc -Q -N2 -t60 srun -t2 flux start flux job timeleft) &&
	test "$left" -gt 0 && test "$left" -le 120 &&
	prints infinity srun -N2 flux start flux job timeleft -H
'

cat >extend <<-\END
	id=$(flux submit --wait-event=start -n1 sleep 300)
	scontrol update job="$(squeue -h -n extended -o %A)" TimeLimit=20
	flux job wait-event -t40s "$id" resource-update >&2
	sh ends extended
	flux jobs -no '{expiration:.0f}' "$id"
END

test_expect_success CLUSTER 'a change of the limit reaches running jobs' '
	srun -t5 -J extended flux start -Sslurm.poll-interval=0.1s sh -e extend >out &&
	has_lines 2 out && same "$(uniq out | wc -l)" 1
'

test_expect_success CLUSTER 'without squeue it goes by SLURM_JOB_END_TIME, or warns' '
	srun env PATH=/nowhere "$flux" start flux job timeleft -H >out 2>err &&
	same "$(cat out)" infinity && grep "cannot learn when Slurm job .* ends: squeue" err &&
	end=$(($(date +%s) + 2)) &&
	test_expect_code 142 srun env PATH=/nowhere SLURM_JOB_END_TIME=$end "$flux" start \
		"flux getattr expiration; flux run /bin/sleep 300" >out 2>err &&
	same "$(cat out)" $end && grep "the instance.s time limit was reached" err
'

test_expect_success CLUSTER 'the batch script in the manual runs' '
	sed -n "/^#!\/bin\/sh/,/^\`\`\`/p" "$test_source/../doc/starting.md" | sed "\$d" >sweep.sh &&
	printf "#!/bin/sh\necho \$1 \$(hostname)\n" >simulate && chmod +x simulate &&
	id=$(sbatch --parsable sweep.sh) &&
	eventually grep -sx "all done" slurm-$id.out &&
	prints_sorted "$(seq -s" " 8)" cut -d" " -f1 result.*
'

cat >listener <<-\END
	trap 'echo warned; exit 0' USR1
	echo >>listening
	while :; do sleep 1 & wait; done
END

test_expect_success CLUSTER 'a warning signal to every process harms no part of the instance' '
	background srun -N2 -J warned flux start "
		trap \"\" USR1
		id=\$(flux submit -N2 --output=out sh listener); echo >>listening
		flux job wait-event -q \$id clean; flux jobs -no {result} \$id" >result &&
	srun=$! && eventually has_lines 3 listening &&
	scancel -n warned --signal=USR1 &&
	wait $srun && prints "warned warned" grep ^warned out && prints COMPLETED cat result
'

test_expect_success CLUSTER 'scancel shuts an instance down in order' '
	mkdir tmp &&
	background env TMPDIR="$PWD/tmp" srun -N3 -J cancelled flux start sh program cancelled 2>err &&
	srun=$! &&
	eventually has_lines 3 cancelled.tasks && eventually test -e cancelled.ready &&
	scancel -n cancelled &&
	test_expect_code 5 wait $srun &&
	prints_sorted "saved node0 saved node1 saved node2" grep ^saved cancelled.saved &&
	grep "node0: full" cancelled.tree &&
	! grep -E "flux-broker|\.err\[" err &&
	gone cancelled.tasks && prints "" ls tmp
'

test_expect_success CLUSTER 'so does the time limit' '
	test_expect_code 5 wait $doomed &&
	grep "DUE TO TIME LIMIT" doomed.err &&
	prints_sorted "saved node3 saved node4" grep ^saved doomed.saved &&
	grep "node3: full" doomed.tree &&
	! grep -E "flux-broker|\.err\[" doomed.err
'

test_expect_success CLUSTER 'nothing is left' '
	eventually nothing_left
'

test_done
