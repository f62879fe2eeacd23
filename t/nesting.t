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
