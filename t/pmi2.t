#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The PMI-2 server, through the libpmi2 of Slurm and of Efflux'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts='n[0-1]'

test_expect_success 'a program builds against each library' '
	ours=$EFFLUX_BUILD_DIR/src/bindings/pmi &&
	cc -o slurm "$test_source/lib/pmi2-check.c" -lpmi2 &&
	cc -o efflux "$test_source/lib/pmi2-check.c" -lpmi2 -Wl,-rpath,"$ours" &&
	ldd efflux | grep -F "$ours/libpmi2.so.0"
'

for client in slurm efflux; do
	test_expect_success "$client: a client learns about its job" '
		prints_sorted "0/3/0/0 1/3/0/0 2/3/0/0" flux run -N2 -n3 ./$client describe &&
		prints "(vector,(0,2,2))" flux run -N2 -n4 ./$client mapping
	'

	test_expect_success "$client: values of every length are exchanged" '
		flux run -N2 -n3 ./$client lengths
	'

	test_expect_success "$client: an attribute is shared within its node" '
		prints_sorted "0:0 1:0 2:2 3:2" flux run -N2 -n4 ./$client leader
	'

	test_expect_success "$client: a wait for one that nobody will put fails" '
		flux run -N2 -n4 ./$client hopeless
	'

	test_expect_success "$client: a name is published, looked up and unpublished" '
		flux run ./$client names
	'

	test_expect_success "$client: spawned programs make one job" '
		rm -f children &&
		flux run ./$client spawn &&
		eventually has_lines 3 children &&
		prints_sorted "x/a;b/0/3/0/1 x/a;b/1/3/0/1 x/c/2/3/1/1" cat children
	'

	test_expect_success "$client: an abort ends the job with its message" '
		test_expect_code 1 flux run -N2 ./$client abort 2>err &&
		grep "task 1 on n1 aborted with code 1: one; two" err
	'
done

test_expect_success 'programs of both protocols run in turn in one task' '
	prints_sorted "0:0 0:0 1:0 1:0" flux run -N1 -n2 \
		sh -c "./efflux leader && pmi-client.py rounds 1 && ./slurm leader"
'

test_expect_success 'without a launcher, our library makes a job of one' '
	prints 0/1/0/0 ./efflux describe &&
	./efflux lengths &&
	prints 0:0 ./efflux leader &&
	./efflux hopeless
'

test_done
