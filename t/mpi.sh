# shellcheck shell=sh source-path=SCRIPTDIR disable=SC2154
# mpi.sh - lib.sh for tests with real MPIs.  The script runs on a private host
# where it may, in an instance of two brokers.  If it sets $cluster (see
# cluster.sh), they are on two hosts.
#
# Debian has two flavours, and t/install-mpis puts the others in MPI_ROOT, by
# default mpis/.  One that is missing is skipped, or fails if MPI_REQUIRED is
# set.  MPI_FLAVOURS="ompi5 impi" runs only those.

test -z "${MPI_ROOT-}" || MPI_ROOT=$(realpath -m "$MPI_ROOT")
private_host=$(dirname "$0")/lib/private-host
if test -n "${cluster-}"; then
	. "$(dirname "$0")/cluster.sh"
elif test -z "${EFFLUX_TEST_PRIVATE-}" && "$private_host" true 2>/dev/null; then
	EFFLUX_TEST_PRIVATE=t exec "$private_host" "$0" "$@"
else
	. "$(dirname "$0")/lib.sh"
fi
if test_have_prereq CLUSTER; then
	launcher="mpiexec.mpich -launcher ssh -f $hostfile -n 2" rerun_inside
else
	rerun_inside -s2
fi
test -z "${EFFLUX_TEST_PRIVATE-}" || test_set_prereq PRIVATE_HOST

# The brokers have their made-up cores; an MPI should see the real ones, and no
# setting of the caller's.
four_cores=$HWLOC_SYNTHETIC
# shellcheck disable=SC2046
unset HWLOC_SYNTHETIC $(env | grep -Eo '^(OMPI|MPIR|MPICH|MVP|I_MPI|UCX|FI)_\w*')

# new_instance ARGUMENT...: `flux start`, with four cores to a broker.
new_instance() {
	HWLOC_SYNTHETIC=$four_cores flux start "$@"
}

# The time limit only turns a hang into a failure.
run() {
	flux run -t40s "$@"
}

# Flavours

: "${MPI_ROOT:=$test_source/../mpis}"
matrix=$test_source/../doc/mpi.md
flavours=${MPI_FLAVOURS:-$(sed -n 's/^| Feature |//p' "$matrix" | tr -d '|')}

# tool NAME: the path of $flavour's mpicc, mpiexec or oshcc.
tool() {
	case $flavour:$1 in
	ompi4:oshcc) echo /usr/bin/oshcc ;;
	ompi4:*) echo "/usr/bin/$1.openmpi" ;;
	mpich4:*) echo "/usr/bin/$1.mpich" ;;
	*) echo "$MPI_ROOT/$flavour/bin/$1" ;;
	esac
}

for flavour in $flavours; do
	if test -x "$(tool mpiexec)" || test -n "${MPI_REQUIRED-}"; then
		test_set_prereq "$flavour"
	fi
done

# compile NAME [COMPILER]: builds t/lib/NAME.c into $programs.
compile() {
	set -- "${2-mpicc}" -o "$programs/$1" "$test_source/lib/$1.c"
	compiler=$(tool "$1") && shift
	libraries=$MPI_ROOT/$flavour/lib
	case $flavour in
	ompi4 | mpich4) "$compiler" "$@" ;;
	impi) # Only its runtime is packaged; it has MPICH 3's ABI.
		gcc -I"$MPI_ROOT/mpich3/include" "$@" "$libraries/libmpi.so.12" \
			-Wl,-rpath,"$libraries"
		;;
	*) OMPI_CC=gcc OSHMEM_CC=gcc MPICH_CC=gcc "$compiler" "$@" -Wl,-rpath,"$libraries" ;;
	esac
}

# The script names its $program, which is built once for each flavour.
enter_flavour() {
	programs=$test_scratch/$flavour && mkdir -p "$programs" &&
		{ test -e "$programs/${program:?}" || compile "$program"; } &&
		PATH=$programs:$PATH && mkdir "$test_count" && cd "$test_count" || return
}

# test_flavour FLAVOUR[,PREREQUISITE] TITLE BODY: the body runs in a subshell
# and an empty folder, with that flavour's $program on PATH.
test_flavour() {
	flavour=${1%%,*}
	test_expect_success "$1" "$flavour: $2" \
		"test_when_finished cancel_all && (enter_flavour && $3)"
}

# awaits_task_1 JOBID
awaits_task_1() {
	flux job why "$1" | grep "barrier is waiting for task 1\.$"
}

# The matrix

# cell ROW: what doc/mpi.md says of $flavour there.
cell() {
	awk -F' *[|] *' -v row="$1" -v flavour="$flavour" '
		$2 == "Feature" { for (i = 3; i < NF; i++) if ($i == flavour) column = i }
		$2 == row && column { print $column; exit }' "$matrix"
}

# feature ROW CELL BODY [CELL BODY]...: tests each flavour with the body that
# proves its cell, so that the page cannot differ from the truth.  A further
# prerequisite may be in $feature_needs.
feature() {
	for flavour in $flavours; do
		test_cell "$@"
	done
}

test_cell() {
	row=$1 claim=$(cell "$1") && shift
	while test $# -gt 0 && test "$1" != "$claim"; do
		shift 2
	done
	test_flavour "$flavour${feature_needs:+,$feature_needs}" "$row: $claim" \
		"${2-echo 'no test proves that cell' && false}"
}
