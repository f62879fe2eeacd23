#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='An instance under the launchers of MPIs, and under unknown ones'
cluster='2 --ssh'
. "$(dirname "$0")/launchers.sh"

ompi5=$(realpath -m "${MPI_ROOT:-$test_source/../mpis}")/ompi5/bin/mpirun
if test -x "$ompi5" || test -n "${MPI_REQUIRED-}"; then
	test_set_prereq ompi5
fi

test_expect_success CLUSTER 'an MPI program is built' '
	mpicc.openmpi -o mpi-check "$test_source/lib/mpi-check.c"
'

# test_launcher PREREQUISITES NAME METHOD COMMAND: the command starts a task on
# each host.
test_launcher() {
	export method="$3" launch="$4"
	test_expect_success "$1" "$2: one instance, in which Open MPI runs, and its exit status" '
		test_expect_code 7 $launch "$flux" start "
			($describe) >described; env >seen
			flux run -t40s -N2 ./mpi-check >checked; exit 7" </dev/null &&
		prints "$method node0 node1" cat described &&
		prints_sorted "0/2/1 1/2/1" cat checked
	'
	test_expect_success "$1" "$2: its variables are hidden, but not those of the user" '
		grep ^OMPI_ALLOW_RUN_AS_ROOT= seen &&
		! grep -E "^(OMPI_|PMI|PRTE_|HYDI_|MPI)" seen | grep -Ev "^(OMPI_ALLOW|PMIX_MCA|MPI_R|MPI_F)"
	'
	test_expect_success "$1" "$2: text of every length gets through" '
		prints "$method $method" $launch $every_length </dev/null
	'
}

test_launcher CLUSTER hydra simple "mpiexec.hydra -f $hostfile -n 2"
test_launcher CLUSTER 'Open MPI 4' pmix "mpirun.openmpi -H node0,node1"
test_launcher CLUSTER,ompi5 'Open MPI 5' pmix "$ompi5 -H node0,node1"

test_expect_success CLUSTER 'SIGTERM to hydra leaves the initial program its instance' '
	background mpiexec.hydra -f "$hostfile" -n 2 "$flux" start "
		trap \"trap \\\"\\\" TERM; flux overlay status >tree; exit\" TERM
		touch listening; while :; do sleep 1 & wait; done" &&
	hydra=$! && eventually test -e listening &&
	kill $hydra && test_might_fail wait $hydra &&
	grep "node0: full" tree
'

test_expect_success 'an mpirun that is a task of hydra is the launcher that counts' '
	prints 2 mpiexec.hydra -n 1 mpirun.openmpi --oversubscribe -n 2 \
		flux start flux getattr size </dev/null
'

test_expect_success 'in a job, brokers meet by each method that its shell serves' '
	cat >script <<-\END &&
		flux run -N2 $every_length
		flux run -N2 -o pmi=pmix $every_length
		flux run -N2 -o pmi=pmix flux start flux getattr size
		for method in libpmi libpmi2; do
			flux run -N2 sh -c "
				export FLUX_PMI_CLIENT_METHODS=$method:\${FLUX_PMI_LIBRARY_PATH%/*}/$method.so
				exec flux start flux getattr size"
		done
	END
	prints "simple simple pmix pmix 2 2 2" flux start -s2 sh -e script
'

test_expect_success 'a job with no PMI gives no instances of one, unless it has one task' '
	cannot_meet "that flux run started: it offers no PMI; leave PMI on" \
		flux start -s2 flux run -N2 -o pmi=off flux start echo alone &&
	prints alone flux start flux run -o pmi=off flux start echo alone
'

test_expect_success 'nor does a launcher whose PMI is out of reach' '
	cannot_meet "that mpirun started: it offers no PMI" mpirun.openmpi --oversubscribe -n 2 \
		env -u PMIX_RANK flux start echo alone &&
	cannot_meet "that mpiexec started: .*without -pmi-port" \
		mpiexec.hydra -pmi-port -n 2 flux start echo alone &&
	cannot_meet "that aprun started: libpmi2: .*; libpmi: .*name its library" \
		env ALPS_APP_PE=0 flux start echo alone &&
	cannot_meet "pmix: .*PMIx_Init" env PMIX_RANK=0 PMIX_NAMESPACE=gone flux start echo alone
'

test_expect_success 'a bad FLUX_PMI_CLIENT_METHODS is named' '
	refuses "pmi3: no such method" env FLUX_PMI_CLIENT_METHODS=pmi3 flux start true &&
	refuses "/nowhere.so: cannot open" env FLUX_PMI_CLIENT_METHODS=libpmi:/nowhere.so flux start true &&
	refuses "undefined symbol: PMI2_Init" env FLUX_PMI_CLIENT_METHODS=libpmi2:libm.so.6 flux start true
'

test_expect_success 'with no launcher, a list may end in single' '
	prints single env FLUX_PMI_CLIENT_METHODS="simple single" \
		flux start flux getattr broker.boot-method
'

test_expect_success 'no broker loads the library of a launcher' '
	mpirun.openmpi -n 1 flux start "cat /proc/\$(flux getattr broker.pid)/maps" >maps </dev/null &&
	grep -q flux-broker maps && ! grep libpmi maps
'

test_expect_success CLUSTER 'nothing is left' '
	eventually nothing_left
'

test_done
