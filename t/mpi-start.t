#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Every MPI starts, with no option and no setting'
program=mpi-check
. "$(dirname "$0")/mpi.sh"

feature 'One broker' yes '
	prints 0/1/1 run mpi-check &&
	prints_sorted "0/2/2 1/2/2" run -N1 -n2 mpi-check
'

feature 'Several brokers' yes '
	prints_sorted "0/3/2 1/3/2 2/3/1" run -N2 -n3 mpi-check
'

feature 'Cyclic ranks, behind a script' yes '
	prints_sorted "0/3/2 1/3/1 2/3/2" \
		run -N2 -n3 --taskmap=cyclic sh -c "mpi-check; exit"
'

# overlap COMMAND...: two copies are past MPI_Init at the same time.
overlap() {
	"$@" -N1 -n2 mpi-check pause >first &
	first=$!
	"$@" -N1 -n2 mpi-check pause >second &
	second=$!
	eventually has_lines 4 paused && touch go && wait $first && wait $second &&
		prints_sorted "0/2/2 0/2/2 1/2/2 1/2/2" cat first second
}

feature 'Jobs that share a host' yes '
	overlap run
'

feature 'Instances that share a host' yes '
	overlap new_instance flux run -t40s
'

# As in a container that is started with --user.
as_stranger() {
	env -u HOME -u USER -u LOGNAME HWLOC_SYNTHETIC="$four_cores" \
		setpriv --reuid=54321 --regid=54321 --clear-groups "$@"
}

if as_stranger sh -c 'test -x "$0"' "$(command -v flux)" 2>/dev/null; then
	test_set_prereq STRANGER
fi
feature_needs=STRANGER
feature 'No passwd entry and no HOME' yes '
	prints_sorted "0/3/2 1/3/2 2/3/1" as_stranger \
		flux start -s2 env -u HWLOC_SYNTHETIC flux run -t40s -N2 -n3 mpi-check
'

test_done
