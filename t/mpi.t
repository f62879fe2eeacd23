#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='MPI: what is outside the matrix of doc/mpi.md, and the page itself'
program=mpi-check
. "$(dirname "$0")/mpi.sh"

test_expect_success 'every row of the matrix has its test' '
	sed -n "/^| Feature |/,/^$/s/^| \([^|]*\) |.*/\1/p" "$matrix" | sed 1d | sort >rows &&
	sed -n "s/^feature .\([^\x27]*\).*/\1/p" "$test_source"/mpi*.t | sort >tested &&
	test -s rows && test_cmp rows tested
'

test_flavour mpich4 'flux start -s4 flux run -N4 ./mpi-hello' '
	mpicc.mpich -o mpi-hello "$test_source/mpi-hello.c" &&
	new_instance -s4 env -u HWLOC_SYNTHETIC flux run -N4 ./mpi-hello >out &&
	printf "Hello from rank %d of 4, which heard from 4\n" 0 1 2 3 >expected &&
	sort out | test_cmp expected -
'

for debian in mpich4 ompi4; do
	test_flavour $debian 'a job spans three levels of the tree' '
		prints_sorted "0/5/2 1/5/2 2/5/1 3/5/1 4/5/1" new_instance -s4 -Stbon.topo=kary:2 \
			env -u HWLOC_SYNTHETIC flux run -t40s -N4 -n5 mpi-check
	'

	test_flavour $debian 'a job runs in a nested instance' '
		prints_sorted "0/2/1 1/2/1" run -N2 flux start flux run -N2 mpi-check
	'
done

test_flavour ompi4 'mpi4py, which loads its MPI late' '
	prints "2 2" run -N2 /usr/bin/python3 -c \
		"from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(1))"
'

for shmem in ompi4 ompi5; do
	test_flavour $shmem 'OpenSHMEM' '
		compile shmem-check oshcc &&
		prints_sorted "0/2/1 1/2/0" run -N1 -n2 shmem-check &&
		prints_sorted "0/3/2 1/3/0 2/3/1" run -N2 -n3 shmem-check
	'
done

test_flavour mvapich 'PMI-2 on the wire' '
	export MPIR_CVAR_PMI_VERSION=2 &&
	prints_sorted "0/3/2 1/3/2 2/3/1" run -N2 -n3 mpi-check
'

# The loader shows that it did not fall back on the wire.
for library in libpmi.so libpmi2.so; do
	test_flavour impi "through $library" '
		path=$(run printenv FLUX_PMI_LIBRARY_PATH) &&
		export I_MPI_PMI_LIBRARY=${path%/*}/$library &&
		prints_sorted "0/3/2 1/3/2 2/3/1" \
			run -N2 -n3 env LD_DEBUG=files LD_DEBUG_OUTPUT=loaded mpi-check &&
		grep "calling init: $I_MPI_PMI_LIBRARY" loaded.*
	'
done

test_expect_success 'every setting of a flavour file yields to the user' '
	run env | grep -Eo "^(OMPI|MPIR|MVP|I_MPI|UCX)_\w*" >names &&
	grep OMPI_MCA_schizo names && grep MPIR_CVAR_PMI_VERSION names &&
	env $(sed "s/$/=mine/" names) flux run printenv $(cat names) >values &&
	prints mine uniq values
'

for backed in ompi3 ompi5; do
	test_flavour $backed 'the MPI itself gets the value of the user' '
		mkdir mine && export OMPI_MCA_btl_vader_backing_directory=$PWD/mine &&
		id=$(flux submit -t40s -N1 -n2 mpi-check pause) &&
		eventually has_lines 2 paused &&
		grep "$PWD/mine/.*_segment" "/proc/$(head -1 paused)/maps" &&
		touch go && flux job status $id
	'
done

test_done
