#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Standard input, output and error'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

test_expect_success 'any bytes go in and come out' '
	python3 -c "import random, sys
sys.stdout.buffer.write(random.Random(1).randbytes(20_000_000))" >random &&
	flux run cat <random >out &&
	cmp random out &&
	cat random | flux run sh -c "cat >&2" 2>out &&
	cmp random out
'

test_expect_success 'nothing is added to a last line, or to no output' '
	printf "a\r\n\0b" >expected &&
	flux run cat expected >out &&
	cmp expected out &&
	flux run -N2 cat >out 2>&1 &&
	test_must_be_empty out
'

test_expect_success 'output and error stay apart, and -l labels both' '
	flux run -l -N2 sh -c "echo out; echo; echo err >&2" >out 2>err &&
	prints_sorted "0:  0: out 1:  1: out" cat out &&
	prints_sorted "0: err 1: err" cat err
'

test_expect_success '-l labels a very long line once' '
	{ head -c 300000 /dev/zero | tr "\0" x && echo; } >line &&
	flux run -l cat line >out &&
	sed "s/^/0: /" line | cmp - out
'

for size in 100 4097 65536; do
	test_expect_success "lines of $size bytes do not tear between tasks" '
		count=$((2000000 / size)) &&
		for rank in 0 1 2 3; do
			yes "$(printf "%$((size - 1))s" | tr " " $rank)" |
				head -n $count >lines.$rank || return
		done &&
		flux run -N2 -n4 sh -c "exec cat lines.\$FLUX_TASK_RANK" >out &&
		cat lines.? >expected &&
		sort out | cmp - expected
	'
done

test_expect_success 'a prompt shows before its line ends' '
	background flux run sh -c "printf \"name? \"; await-file answered" >prompt &&
	eventually grep -q "name? " prompt &&
	touch answered &&
	wait $!
'

test_expect_success 'every task gets all of the input' '
	sum=$(cksum <random) &&
	prints "$sum $sum $sum" flux run -N2 -n3 cksum <random
'

test_expect_success 'input flows when only one task reads it' '
	prints "$sum" flux run -N2 -n3 sh -c "
		test \$FLUX_TASK_RANK = 2 || exec await-file read
		cksum && touch read" <random
'

test_expect_success 'input that never ends does not hold up the job' '
	yes | prints y flux run head -n1 &&
	yes | flux run -N2 true
'

test_expect_success 'closed standard streams do no harm' '
	prints 0 flux run wc -c <&- &&
	prints x flux run echo x 2>&-
'

test_expect_success 'output that cannot be written is an error' '
	test_must_fail flux run echo x >/dev/full 2>err &&
	grep "No space left" err
'

test_expect_success 'a slow reader holds back only its own job, and loses nothing' '
	flux run sh -c "touch began; cat random random; touch wrote" |
		{ await-file go && cksum; } >out &
	reader=$! &&
	test_when_finished "touch go" &&
	eventually test -e began &&
	prints "$sum" sh -c "flux run cat random | cksum" &&
	test ! -e wrote &&
	touch go &&
	wait $reader &&
	prints "$(cat random random | cksum)" cat out
'

test_expect_success 'flux run yes | head ends the job, quietly' '
	{ flux run -N2 yes 2>err; echo $? >status; } | prints y head -n1 &&
	prints 141 cat status &&
	test_must_be_empty err &&
	no_jobs
'

test_expect_success 'a finished job can be attached to, more than once' '
	id=$(flux submit --wait cat random) &&
	flux job attach $id | cmp - random &&
	flux job attach $id | cmp - random &&
	id=$(flux submit --wait sh -c "echo out; echo err >&2") &&
	prints "0: out" flux job attach -l $id 2>err &&
	prints "0: err" cat err
'

test_expect_success 'attaching midway gives what came before and after' '
	id=$(flux submit sh -c "cat random; touch midway; cat") &&
	eventually test -e midway &&
	echo later | flux job attach $id >out &&
	echo later | cat random - | cmp - out
'

test_expect_success 'two clients can follow one job' '
	id=$(flux submit sh -c "echo first; await-file both; cat random") &&
	background flux job attach --read-only $id >one && one=$! &&
	background flux job attach --read-only $id >two &&
	eventually grep -q first one && eventually grep -q first two &&
	touch both &&
	wait $one && wait $! &&
	echo first | cat - random | cmp - one &&
	cmp one two
'

test_expect_success 'output.limit caps what is stored, and says so' '
	id=$(flux submit --wait -o output.limit=1M cat random) &&
	flux job attach $id >out 2>err &&
	grep output.limit err &&
	test $(wc -c <out) -gt 500000 && test $(wc -c <out) -le 1048576 &&
	cmp -n $(wc -c <out) out random
'

test_expect_success 'the limit does not apply to a client that is attached' '
	flux run -o output.limit=1K cat <random >out &&
	cmp random out
'

test_expect_success 'the instance sets the default limit' '
	flux start -Soutput.limit=100K \
		"flux job attach \$(flux submit --wait cat random)" >out 2>err &&
	grep "limit of 102400 bytes" err
'

test_expect_success 'output of a process that outlives its task is kept' '
	prints late flux run sh -c "
		(while kill -0 \$\$ 2>/dev/null; do sleep 0.05; done; echo late) &"
'

test_expect_success 'output past the limit waits for the submitter to read it' '
	flux submit --cc=1-1100 -o output.limit=100 --quiet --watch seq 100 2>err |
		{ head -c1 && eventually no_jobs && cat; } | wc -l >count &&
	prints 110000 cat count
'

test_expect_success 'a reader that stalls until its jobs have ended gets every byte' '
	seq 1000000 1035999 >lines &&
	flux submit --cc=1-20 --quiet --watch cat lines |
		{ head -c1 && eventually no_jobs && cat; } | sort -n | uniq -c >counts &&
	prints "36000 20" sh -c "wc -l <counts; cut -c1-7 counts | uniq | tr -d \" \""
'

test_expect_success 'a job whose tasks are dead ends although its reader is stalled' '
	rm -f pid &&
	flux run sh -c "echo \$\$ >pid; exec yes" | {
		head -c1 >/dev/null &&
		flux job kill -s KILL "$(flux jobs -no {id})" &&
		eventually no_jobs && touch ended
	} &&
	test -e ended
'

test_expect_success 'output that cannot be written cancels the job' '
	test_expect_code 1 flux run sh -c "echo a; exec sleep 300" >/dev/full 2>err &&
	grep "No space left" err &&
	no_jobs
'

test_expect_success 'input that cannot be read, or delivered, is a failure' '
	test_expect_code 1 flux run cat <. 2>err &&
	grep "cannot read standard input" err &&
	id=$(flux submit sh -c "cat; touch eof; exec sleep 300") &&
	{ background flux job attach "$id" </dev/null; } &&
	eventually test -e eof &&
	{ echo late | flux job attach "$id" 2>late.err & } &&
	eventually grep "its input has ended" late.err &&
	cancel_all &&
	wait
'

test_done
