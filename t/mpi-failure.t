#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='An MPI job whose task fails, or is late'
program=mpi-check
. "$(dirname "$0")/mpi.sh"

feature 'MPI_Abort: code and output' yes '
	test_expect_code 42 run -N2 -n3 -o exit-timeout=none mpi-check abort 2>err &&
	grep "last words" err &&
	grep "task 2.* aborted with code 42" err
'

# desert CODE STATUS OPTION...: task 1 exits with CODE in place of MPI_Init.
desert() {
	code=$1 status=$2 && shift 2 &&
		test_expect_code "$status" run -o exit-timeout=none "$@" \
			sh -c 'test $FLUX_TASK_RANK = 1 && exit $0; exec mpi-check' "$code" 2>err &&
		grep "task 1.* can never finish" err
}

feature 'An early exit ends the job' yes '
	desert 0 1 -N1 -n2 && desert 3 3 -N1 -n2 &&
	desert 0 1 -N2 && desert 3 3 -N2
'

# be_late RESULT OPTION...: task 1 is named while it is late, and then catches up.
be_late() {
	result=$1 && shift && rm -f go &&
		id=$(flux submit -t40s "$@" \
			sh -c 'test $FLUX_TASK_RANK = 1 && await-file go; exec mpi-check') &&
		eventually awaits_task_1 "$id" &&
		touch go &&
		prints_sorted "$result" flux job attach "$id"
}

feature 'A late task is named' yes '
	be_late "0/2/2 1/2/2" -N1 -n2 &&
	be_late "0/2/1 1/2/1" -N2
'

test_done
