#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The PMI-1 server (RFC 13)'
. "$(dirname "$0")/lib.sh"
rerun_inside -s7 -Stbon.topo=kary:2 --test-hosts='n[0-6]'

distinct() {
	flux run "$@" >all && sort -u all
}

test_expect_success 'a client learns its rank and the size of the job' '
	prints_sorted "0/3/3/0 1/3/3/0 2/3/3/0" flux run -N2 -n3 pmi-client.py describe
'

test_expect_success 'the tasks of a job share a kvsname that no other job has' '
	distinct -N2 pmi-client.py kvsname >one &&
	distinct -N2 pmi-client.py kvsname >two &&
	has_lines 1 one &&
	! cmp -s one two
'

test_expect_success 'values of every length are exchanged' '
	flux run -N1 -n2 pmi-client.py lengths &&
	flux run -N2 pmi-client.py lengths
'

test_expect_success 'barrier after barrier crosses three levels' '
	flux run -N7 -n10 pmi-client.py rounds 20
'

test_expect_success 'a barrier passes brokers that have no part in the job' '
	test_when_finished cancel_all &&
	occupy -N3 &&
	id=$(flux submit --wait -N4 pmi-client.py rounds 3) &&
	prints "[3-6]" field "{ranks}" $id
'

test_expect_success 'jobs at the same time keep their barriers apart' '
	flux submit --cc=1-3 -N4 -n4 --watch pmi-client.py rounds 20
'

test_expect_success 'PMI_process_mapping follows the task map' '
	prints "(vector,(0,1,2))" distinct -N1 -n2 pmi-client.py mapping &&
	prints "(vector,(0,2,2))" distinct -N2 -n4 pmi-client.py mapping &&
	prints "(vector,(0,1,2),(1,2,1))" distinct -N3 -n4 pmi-client.py mapping &&
	prints "(vector,(0,2,1),(0,2,1))" \
		distinct -N2 -n4 --taskmap=cyclic pmi-client.py mapping &&
	prints "(vector,(0,2,1),(0,2,1))" \
		distinct -N2 --map-by ppr:1:package --rank-by node pmi-client.py mapping
'

test_expect_success 'a key or value that is too long is refused, not cut' '
	flux run -N2 pmi-client.py oversize
'

test_expect_success 'an abort ends the job with its code' '
	test_expect_code 42 flux run -N4 \
		pmi-client.py last_sends "cmd=abort exitcode=42" 2>err &&
	grep "task 3 on n3 aborted" err
'

test_expect_success 'an abort is a failure, whatever its code' '
	test_expect_code 1 flux run -N2 pmi-client.py last_sends "cmd=abort exitcode=256"
'

test_expect_success 'garbage ends the job, naming the task' '
	for line in "this is not pmi" cmd=bogus cmd=put "$(printf %09000d 0)"; do
		refuses "task 1 on n1 broke the PMI protocol" \
			flux run -N2 pmi-client.py last_sends "$line" || return
	done
'

for size in "-N1 -n4" "-N2 -n4" -N4; do
	test_expect_success "$size: a barrier that can never finish names the task" '
		test_expect_code 3 flux run $size -o exit-timeout=none \
			pmi-client.py last_exits 3 2>err &&
		grep "task 3 on n. exited with status 3, so the PMI barrier" err &&
		test_expect_code 1 flux run $size -o exit-timeout=none sh -c \
			"[ \$PMI_RANK = 0 ] || exec pmi-client.py rounds 1" 2>err &&
		grep "task 0 on n0 exited with status 0, so the PMI barrier" err
	'
done

test_expect_success 'a task that exits without finalizing starts the exit timeout' '
	test_expect_code 1 flux run -N2 -o exit-timeout=0.1s sh -c \
		"[ \$PMI_RANK = 0 ] && exec sleep 300; exec pmi-client.py last_exits 0" 2>err &&
	grep "without finalizing" err
'

test_done
