#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='What each MPI makes of the PMI options, and of its own mpiexec'
program=mpi-check
. "$(dirname "$0")/mpi.sh"

pair='0/2/1 1/2/1'

# It ends in failure, and before its time limit.
fails_unaided() {
	id=$(flux submit -t40s -o exit-on-error "$@") &&
		! flux job attach "$id" >out && test_must_be_empty out &&
		prints FAILED field "{result}" "$id"
}

feature 'pmi=simple' yes '
	prints_sorted "$pair" run -N2 -o pmi=simple mpi-check
' singletons '
	prints "0/1/1 0/1/1" run -N2 -o pmi=simple mpi-check
' fails '
	fails_unaided -N2 -o pmi=simple mpi-check
'

feature 'pmi=pmix' yes '
	prints_sorted "$pair" run -N2 -o pmi=pmix mpi-check
' singletons '
	prints "0/1/1 0/1/1" run -N2 -o pmi=pmix mpi-check
' fails '
	fails_unaided -N2 -o pmi=pmix mpi-check
'

feature 'pmi.clique=pershell' shell '
	prints_sorted "0/3/2 1/3/2 2/3/1" run -N2 -n3 -o pmi.clique=pershell mpi-check
'

feature 'pmi.clique=single' job '
	prints_sorted "0/3/3 1/3/3 2/3/3" run -N2 -n3 -o pmi.clique=single mpi-check
'

# Both brokers are on one host.
feature 'pmi.clique=none' task '
	prints_sorted "0/3/1 1/3/1 2/3/1" run -N2 -n3 -o pmi.clique=none mpi-check
' host '
	prints_sorted "0/3/3 1/3/3 2/3/3" run -N2 -n3 -o pmi.clique=none mpi-check
'

# own_mpiexec COMMAND...: under it, the flavour starts two ranks by itself.
own_mpiexec() {
	case $flavour in
	ompi*) set -- "$@" "$(tool mpiexec)" --allow-run-as-root --oversubscribe ;;
	*) set -- "$@" "$(tool mpiexec)" ;;
	esac
	prints_sorted "0/2/2 1/2/2" "$@" -n 2 mpi-check
}

feature 'Its mpiexec as initial program' yes '
	own_mpiexec new_instance env -u HWLOC_SYNTHETIC timeout 40
'

feature 'Its mpiexec in a job' yes '
	own_mpiexec run -c2
'

test_done
