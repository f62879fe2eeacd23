#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='An MPI job that is killed leaves no files'
program=mpi-check
. "$(dirname "$0")/mpi.sh"

# start_victim LATE-RANK: three tasks on two brokers.  The first two share one.
start_victim() {
	rm -f pids shells folders paused && mkdir -p tmp &&
		id=$(TMPDIR=$PWD/tmp flux submit -t40s -N2 -n3 sh -c '
			echo $PPID >>shells && printenv FLUX_JOB_TMPDIR FLUX_JOB_SHMDIR >>folders
			test $FLUX_TASK_RANK = $0 && exec hold pids
			echo $$ >>pids && exec mpi-check pause' "$1") &&
		eventually has_lines 3 pids
}

stop_in_init() {
	start_victim 1 && eventually awaits_task_1 "$id"
}

stop_after_init() {
	start_victim none && eventually has_lines 3 paused
}

# What one test leaves must not fail the next.
list_and_remove() {
	find tmp -mindepth 1 -print -delete &&
		find /dev/shm ! -type d -print -delete &&
		xargs ls -d <folders 2>/dev/null | cat
}

# kill_cleanly FILE: of the processes in it, those that die first may take the
# rest with them.
kill_cleanly() {
	sort -u "$1" | xargs kill -KILL 2>/dev/null
	flux job wait-event "$id" clean &&
		prints FAILED field "{result}" "$id" &&
		gone pids &&
		prints "" list_and_remove
}

feature_needs=PRIVATE_HOST

feature 'Killed in MPI_Init: no files' yes '
	stop_in_init && kill_cleanly pids
'

feature 'Killed later: no files' yes '
	stop_after_init && kill_cleanly pids
'

feature 'Shell killed: no files' yes '
	stop_in_init && kill_cleanly shells &&
	stop_after_init && kill_cleanly shells
'

test_done
