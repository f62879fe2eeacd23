#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Instances and submissions inside a job'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3

test_expect_success 'the tasks of flux run flux start make one instance' '
	prints_sorted "0 1 2" flux run -N3 flux start flux run -N3 flux getattr rank &&
	test_expect_code 7 flux run -N2 flux start flux run sh -c "exit 7"
'

test_expect_success 'it knows its level, its job and its parent' '
	id=$(flux submit -N2 flux start "
		flux getattr instance-level; flux getattr jobid; flux getattr parent-uri") &&
	prints "1 $id $FLUX_URI" flux job attach $id &&
	prints 2 flux run -N2 flux start flux run -N2 flux start flux getattr instance-level
'

test_expect_success 'its initial program is not a task of the outer job' '
	flux run -N2 flux start env >out &&
	! grep -E "^(PMI_|FLUX_TASK_|FLUX_JOB_(ID|SIZE|NNODES))" out
'

test_expect_success 'cancelling the outer job ends all that is inside' '
	id=$(flux submit -N2 flux start flux run -N2 hold inner) &&
	eventually has_lines 2 inner &&
	flux cancel $id &&
	test_expect_code 9 flux job status -e9 $id &&
	gone inner
'

test_expect_success 'cancelling a batch job ends every level, and what ignores signals' '
	id=$(flux batch -N2 --wrap "flux batch -N2 --wrap flux run -N2 hold deep
		trap \"\" TERM HUP; setsid hold daemon & hold script") &&
	eventually has_lines 2 deep && eventually has_lines 1 daemon &&
	eventually has_lines 1 script &&
	flux cancel $id && flux job wait-event -q $id clean &&
	gone deep && gone daemon && gone script
'

test_expect_success 'instances nest to any depth, though socket paths are short' '
	nest= && for level in $(seq 12); do nest="$nest flux alloc -n1"; done &&
	prints "12 0" $nest flux run sh -c \
		"flux getattr instance-level; flux --root getattr instance-level" &&
	flux pstree -a $(flux job last) >out && has_lines 13 out
'

cores() {
	jq -c '[.execution.R_lite[].children.core]'
}

test_expect_success 'a child has the very cores of its job, and no more' '
	test_when_finished cancel_all &&
	occupy -n1 &&
	flux alloc -n5 flux resource R | cores >inside &&
	flux job info $(flux job last) R | cores | test_cmp - inside &&
	test_must_fail flux alloc -n2 flux run -n3 true 2>err && grep unsatisfiable err
'

test_expect_success 'brokers of one node share them out' '
	prints "2 4" flux run -N1 -n2 -c2 flux start \
		flux resource list -s free -no "{nnodes} {ncores}"
'

test_expect_success 'a child has its time, and follows a change of it' '
	test_when_finished cancel_all &&
	id=$(flux alloc --bg -n1 -t10m) &&
	inner=$(flux proxy $id flux submit --wait-event=start sleep 300) &&
	same_end() {
		prints "$(field "{expiration:.3f}" $id)" \
			flux proxy $id flux jobs -no "{expiration:.3f}" $inner
	} &&
	same_end &&
	refuses "time" flux proxy $id flux submit -t11m true &&
	flux update $id duration=+1h && eventually same_end
'

test_expect_success 'a script is told of the jobs that it left, and only then' '
	flux alloc -n1 flux submit --cc=1-3 --quiet sleep 300 2>err &&
	grep "3 jobs were cancelled.*flux queue drain" err &&
	flux batch -n1 --output=one --wait-event=clean --wrap flux submit sleep 300 &&
	grep "1 job was cancelled" one &&
	flux alloc -n1 sh -c "flux submit --cc=1-3 true; flux queue drain" 2>err &&
	test_must_be_empty err
'

cat >change.lua <<-\END
	shell.setenv("ADDED", "job")
	shell.setenv("CHANGED", "job")
	shell.unsetenv("REMOVED")
END
printf '#!/bin/sh\necho "${ADDED-none}/${CHANGED-none}/${REMOVED-none}"\n' >show
chmod +x show

in_changed_job() {
	env -u ADDED CHANGED=user REMOVED=user flux run -o userrc=change.lua "$@"
}

test_expect_success 'what a shell changed does not reach a job that a task submits' '
	prints job/job/none in_changed_job ./show &&
	prints none/user/user in_changed_job flux run ./show
'

test_expect_success 'nor a nested instance, nor flux exec' '
	prints none/user/user in_changed_job flux start ./show &&
	prints none/user/user in_changed_job flux start flux run ./show &&
	prints none/user/user in_changed_job flux exec -r1 ./show
'

test_expect_success 'what the task itself changed does' '
	prints none/task/task in_changed_job env CHANGED=task REMOVED=task flux run ./show
'

test_expect_success 'the PMI of one job does not leak into the next' '
	flux run flux run -o pmi=off env >out &&
	! grep ^PMI_ out &&
	prints_sorted "0/2/2/0 1/2/2/0" flux run flux run -n2 pmi-client.py describe
'

test_done
