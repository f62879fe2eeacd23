#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='libpmi.so, for programs that load a PMI library'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts='n[0-1]'

export libraries="$EFFLUX_BUILD_DIR/src/bindings/pmi"

test_expect_success 'a program builds against the library that a job is given' '
	library=$(flux run printenv FLUX_PMI_LIBRARY_PATH) &&
	cc -o check -I"$test_source/../src" "$test_source/lib/pmi1-check.c" \
		"$library" -Wl,-rpath,"${library%/*}" &&
	ldd check | grep -F "$libraries/libpmi.so.0"
'

for name in pmi pmi2; do
	test_expect_success "lib$name exports its API, needs libc alone and cannot abort" '
		grep -o "^int PMI[0-9A-Za-z_]*" "$test_source/../src/bindings/pmi/$name.h" |
			cut -c5- | sort >declared &&
		nm -Dj --defined-only "$libraries/lib$name.so" | sort >exported &&
		test_cmp declared exported &&
		objdump -p "$libraries/lib$name.so" >headers &&
		prints libc.so.6 sed -n "s/ *NEEDED *//p" headers &&
		nm -Du "$libraries/lib$name.so" >imported &&
		! grep -E "abort|assert" imported
	'
done

test_expect_success 'a client learns about its job' '
	prints_sorted "0/3/0/0 1/3/0/0 2/3/0/0" flux run -N2 -n3 ./check describe
'

test_expect_success 'the clique follows the task map' '
	prints_sorted "0:0,1 1:0,1 2:2" flux run -N2 -n3 ./check clique &&
	prints_sorted "0:0,2 1:1 2:0,2" flux run -N2 -n3 --taskmap=cyclic ./check clique
'

test_expect_success 'values of every length are exchanged' '
	flux run -N2 -n3 ./check lengths
'

test_expect_success 'what the protocol cannot carry is refused, in silence' '
	flux run ./check refusals 2>err &&
	test_must_be_empty err
'

test_expect_success 'an abort ends the job with its code, and keeps its output' '
	test_expect_code 42 flux run -N2 ./check abort >out 2>err &&
	grep "last words" out &&
	grep -x lines err &&
	grep "task 1 on n1 aborted with code 42: two" err
'

test_expect_success 'a name is published, looked up and unpublished' '
	flux run ./check names
'

test_expect_success 'spawned programs make one job, with their arguments and keys' '
	flux run ./check spawn &&
	eventually has_lines 3 children &&
	prints_sorted "x/a b/0/3/0/1 x/a b/1/3/0/1 x/c/2/3/1/1" cat children
'

test_expect_success 'a task runs one program after another' '
	prints_sorted "0/2/0/0 1/2/0/0" flux run -N2 sh -c "./check lengths && ./check describe"
'

test_expect_success 'without a launcher, it makes a job of one' '
	prints 0/1/0/0 ./check describe &&
	prints 0:0 ./check clique &&
	./check lengths &&
	./check refusals &&
	test_expect_code 42 ./check abort
'

test_expect_success 'a launcher that is not there is an error' '
	refuses PMI_Init env PMI_FD=99 PMI_RANK=0 PMI_SIZE=2 ./check describe
'

test_expect_success 'it works under hydra too' '
	unset HWLOC_SYNTHETIC &&
	prints_sorted "0:0,1 1:0,1" mpiexec.hydra -n 2 ./check clique
'

test_expect_success 'Open MPI 4 starts through it' '
	mpicc.openmpi -o mpi-check "$test_source/lib/mpi-check.c" &&
	prints_sorted "0/3/2 1/3/2 2/3/1" flux run -N2 -n3 -o pmi=simple \
		env OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo ./mpi-check
'

test_done
