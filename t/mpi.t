#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Real MPICH programs'
. "$(dirname "$0")/lib.sh"
rerun_inside -s4 -Stbon.topo=kary:2

# The brokers have their made-up cores; MPICH should see the real ones, and has
# no use for a network.
unset HWLOC_SYNTHETIC
export UCX_TLS=self,sm

test_expect_success 'the programs build' '
	mpicc.mpich -o mpi-hello "$test_source/mpi-hello.c" &&
	mpicc.mpich -o mpi-check "$test_source/lib/mpi-check.c"
'

test_expect_success 'flux start -s4 flux run -N4 ./mpi-hello' '
	flux start -s4 flux run -N4 ./mpi-hello >out &&
	printf "Hello from rank %d of 4, which heard from 4\n" 0 1 2 3 >expected &&
	sort out | test_cmp expected -
'

test_expect_success 'a job runs on one broker' '
	prints 0/1/1 flux run ./mpi-check &&
	prints_sorted "0/3/3 1/3/3 2/3/3" flux run -N1 -n3 ./mpi-check
'

test_expect_success 'on several, ranks know which share a node' '
	prints_sorted "0/5/2 1/5/2 2/5/1 3/5/1 4/5/1" flux run -N4 -n5 ./mpi-check &&
	prints_sorted "0/3/2 1/3/1 2/3/2" flux run -N2 -n3 --taskmap=cyclic ./mpi-check
'

test_expect_success 'two jobs run at once' '
	prints_sorted "0/2/2 0/2/2 1/2/2 1/2/2" \
		flux submit --cc=1-2 -N1 -n2 --quiet --watch ./mpi-check
'

test_expect_success 'a job runs in a nested instance' '
	prints_sorted "0/2/1 1/2/1" flux run -N2 flux start flux run -N2 ./mpi-check
'

test_expect_success 'MPI_Abort ends the job with its code' '
	test_expect_code 42 flux run -N2 ./mpi-check 42 &&
	no_jobs
'

test_done
