#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Every MPI runs under flux mpirun'
program=mpi-check
. "$(dirname "$0")/mpi.sh"

for each in $flavours; do
	test_flavour "$each" 'two programs on two brokers are one job' '
		prints_sorted "0/3/2 1/3/2 2/3/1" flux mpirun --timeout 40 -ppn 2 \
			-np 1 mpi-check : -np 2 mpi-check
	'
done

test_done
