#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The PMIx server, and the choice of protocols'
. "$(dirname "$0")/lib.sh"
rerun_inside -s7 -Stbon.topo=kary:2 --test-hosts='n[0-6]'
build_pmix_client

offered() {
	flux run "$@" sh -c 'echo ${PMI_FD:+simple} ${PMIX_RANK:+pmix}'
}

test_expect_success 'both protocols are offered, unless -o pmi narrows that' '
	prints "simple pmix" offered &&
	prints "simple pmix" offered -o pmi=pmix,pmi2 &&
	prints "simple pmix" offered -o "pmi=[\"simple\",\"pmix\"]" &&
	prints simple offered -o pmi=pmi1 &&
	prints pmix offered -o pmi=pmix &&
	prints "" offered -o pmi=off
'

test_expect_success 'pmi and pmi.clique go together, in either order' '
	prints pmix offered -o pmi=pmix -o pmi.clique=single &&
	prints pmix offered -o pmi.clique=single -o pmi=pmix &&
	prints none flux run -o pmi.clique=none -o pmi=simple sh -c \
		"flux job info \$FLUX_JOB_ID jobspec | jq -r .attributes.system.shell.options.pmi.clique"
'

test_expect_success 'a bad value is refused, naming the good ones' '
	refuses "pmi=cray is not.*simple, pmix" flux run -o pmi=simple,cray true &&
	refuses "either off" flux run -o pmi=off,pmix true &&
	refuses "pershell, single or none" flux run -o pmi.clique=all true &&
	refuses "pmi.click.*pmi.clique" flux run -o pmi.click=none true
'

test_expect_success "another launcher's variables do not reach the tasks" '
	PMI_FD=9 PMIX_RANK=5 prints "" offered -o pmi=off
'

test_expect_success 'a job that does not use PMIx does not load it' '
	flux run sh -c "! grep libpmix /proc/\$PPID/maps" &&
	flux run sh -c "pmix-client && grep libpmix /proc/\$PPID/maps"
'

test_expect_success 'job data follows the task map' '
	prints 0/1/0/0/0 flux run pmix-client describe &&
	prints_sorted "0/3/0/0/0,1 1/3/0/1/0,1 2/3/0/0/2" flux run -N2 -n3 pmix-client describe &&
	prints_sorted "0/3/0/0/0,2 1/3/0/0/1 2/3/0/1/0,2" \
		flux run -N2 -n3 --taskmap=cyclic pmix-client describe
'

test_expect_success 'pmi.clique sets who is a local peer' '
	prints_sorted "0/3/0/0/0,1,2 1/3/0/1/0,1,2 2/3/0/2/0,1,2" \
		flux run -N2 -n3 -o pmi.clique=single pmix-client describe &&
	prints_sorted "0/3/0/0/0 1/3/0/0/1 2/3/0/0/2" \
		flux run -N2 -n3 -o pmi.clique=none pmix-client describe
'

for way in collect direct unfenced; do
	test_expect_success "data is exchanged: $way" '
		flux run -N1 -n3 pmix-client exchange $way 10 &&
		flux run -N7 -n10 --taskmap=cyclic pmix-client exchange $way 10 &&
		flux run -N3 -n4 pmix-client exchange $way 3000000
	'
done

test_expect_success 'fence after fence crosses three levels' '
	flux run -N7 -n10 pmix-client fences 50
'

test_expect_success 'some of the tasks can fence among themselves' '
	flux run -N1 -n4 pmix-client halves &&
	flux run -N4 -n7 pmix-client halves
'

test_expect_success 'asking for the data of a task that has gone is an error' '
	test_expect_code 2 flux run -N2 sh -c \
		"[ \$PMIX_RANK = 1 ] || exec pmix-client peek 1" 2>err &&
	grep NOT-FOUND err
'

test_expect_success 'an abort ends the job with its code and message' '
	test_expect_code 42 flux run -N3 pmix-client abort 42 2>err &&
	grep "task 2 on n2 aborted with code 42: on purpose" err
'

for size in "-N1 -n4" "-N2 -n4" -N4; do
	test_expect_success "$size: a fence that can never finish names the task" '
		for last in "exit 0" "exec pmix-client desert" "exec pmix-client fences 1"; do
			test_expect_code 1 flux run $size -o exit-timeout=none sh -c \
				"[ \$PMIX_RANK = 3 ] && $last; exec pmix-client fences 2" 2>err &&
			grep "task 3 on n. exited with status 0, so the PMI barrier" err ||
			return
		done
	'

	test_expect_success "$size: flux job why names the tasks that a fence waits for" '
		test_when_finished cancel_all &&
		id=$(flux submit $size sh -c "case \$PMIX_RANK in
			0 | 3) exec pmix-client fences 2;;
			*) exec pmix-client fences 1 + sh \"sleep 300\";; esac") &&
		eventually sh -c "flux job why $id | grep \"barrier is waiting for tasks 1-2\""
	'

	test_expect_success "$size: tasks that speak different protocols are told so" '
		test_expect_code 1 flux run $size sh -c \
			"[ \$PMIX_RANK -lt 2 ] && exec pmi-client.py rounds 1; exec pmix-client fences 1" 2>err &&
		grep "different MPIs" err
	'
done

test_expect_success 'one waiting task is enough, though its node is not all there' '
	test_expect_code 3 flux run -N2 -n4 -o exit-timeout=none sh -c "case \$PMIX_RANK in
		0) exec pmix-client fences 1;; 3) exit 3;; *) exec sleep 300;; esac" 2>err &&
	grep "task 3 on n1 exited with status 3" err
'

test_expect_success 'leaving without finalizing starts the exit timeout' '
	test_expect_code 1 flux run -N2 -o exit-timeout=0.1s sh -c \
		"[ \$PMIX_RANK = 0 ] && exec sleep 300; exec pmix-client desert" 2>err &&
	grep "task 1 on n1 exited with status 0 without finalizing" err
'

test_expect_success 'bytes that are not PMIx do the job no harm' '
	flux run pmix-junk.py garbage pmix-client fences 1
'

test "$(prlimit --nofile --noheadings --output=HARD)" -lt 4096 || test_set_prereq MANY_FILES

test_expect_success MANY_FILES 'nor does a flood of connections' '
	flux run pmix-junk.py idle pmix-client fences 1
'

test_expect_success MANY_FILES 'a shell serves more tasks than select() could' '
	flux run -N1 --tasks-per-node=350 pmix-client fences 1
'

test_expect_success 'with too few open files for its tasks, it says so' '
	test_expect_code 1 timeout 60 prlimit --nofile=256 \
		flux start flux run -N1 --tasks-per-node=40 pmix-client fences 1 2>err &&
	grep "for 40 tasks it needs .* open files, and the limit is 256" err
'

test_expect_success ROOT 'another user is turned away unheard' '
	flux run -o verbose pmix-junk.py stranger pmix-client fences 1 2>err &&
	grep "refused a PMIx client" err
'

test_expect_success 'a name is seen by other jobs, for as long as its own runs' '
	test_when_finished cancel_all &&
	id=$(flux submit -N1 pmix-client publish port here + publish n 7 + sh "sleep 300") &&
	prints "here the number 7" flux run pmix-client lookup port 0 + lookup n 0 &&
	test_expect_code 2 flux run pmix-client publish port there 2>err &&
	grep DUPLICATE err &&
	flux cancel $id && flux job wait-event -q $id clean &&
	test_expect_code 2 flux run pmix-client lookup port 2>err &&
	grep NOT-FOUND err
'

test_expect_success 'a name can be for one reading, or outlast its job' '
	test_expect_code 2 flux run pmix-client publish a x once + lookup a + lookup a >out &&
	prints x cat out &&
	flux run pmix-client publish b y lasting &&
	prints y flux run pmix-client lookup b + unpublish b &&
	test_expect_code 2 flux run pmix-client lookup b
'

test_expect_success 'a lookup that waits gives up at its timeout' '
	test_expect_code 2 flux run pmix-client lookup never 1 2>err &&
	grep TIMEOUT err
'

test_expect_success 'two jobs on different brokers connect' '
	id=$(flux submit -N2 -n3 -x pmix-client connect left right) &&
	prints "2 met 3 2 met 3" flux run -N2 pmix-client connect right left &&
	prints "3 met 2 3 met 2 3 met 2" flux job attach $id
'

test_expect_success 'a connect fails once the other job has ended' '
	id=$(flux submit pmix-client connect near far) &&
	flux run sh -c "exec pmix-client publish far \$PMIX_NAMESPACE lasting + lookup near 0" &&
	test_expect_code 2 flux job attach $id 2>err &&
	grep "a PMIx connect cannot finish" err
'

test_done
