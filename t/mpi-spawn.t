#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='MPI_Comm_spawn'
program=mpi-dynamic
. "$(dirname "$0")/mpi.sh"

unsupported='prints refused run -N1 -x mpi-dynamic spawn 2'

feature 'Spawn on unused cores' yes '
	prints "0/2/0/a/1/same 1/2/0/a/1/same" run -N1 -x mpi-dynamic spawn 2
' no "$unsupported"

# The parent fills its broker, so the children are on the other.
feature 'Spawn as a new job' yes '
	prints "0/2/0/a/1/new 1/2/0/a/1/new" run -c4 mpi-dynamic spawn 2 2>err &&
	child=$(sed -n "s/.*as a new job.*flux job attach \(.*\).$/\1/p" err) &&
	flux job status "$child"
' no "$unsupported"

feature 'Spawn from several parents' yes '
	prints "0/1/0/a/2/same" run -N2 -x mpi-dynamic spawn 1
' no "$unsupported"

feature 'Spawn several programs' yes '
	prints "0/3/0/a/1/same 1/3/1/b/1/same 2/3/1/b/1/same" \
		run -N1 -x mpi-dynamic spawn 1 2
' no "$unsupported"

feature 'Spawn with no room' error '
	prints refused run mpi-dynamic spawn 8 2>err &&
	grep "cannot spawn 8 tasks: there is no room" err
' no "$unsupported"

test_done
