#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Output to files, and input from them'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3

export both='echo out; echo err >&2'
seq 1000000 1299999 >numbers # 8 bytes a line, so no write ends in mid-line

test_expect_success 'both streams of all nodes go to one file, which is named' '
	id=$(flux submit -N3 --job-name=j --output="{{name}}-{{id}}.out" sh -c "$both") &&
	flux job attach $id >out 2>err &&
	prints_sorted "err err err out out out" cat j-$id.out &&
	test_must_be_empty out &&
	grep -Fx "[0-2]: stderr redirected to j-$id.out" err &&
	flux job attach -q $id 2>err &&
	test_must_be_empty err
'

test_expect_success 'each stream may have its own file, or none' '
	flux run -N2 --output=o --error=e sh -c "$both" &&
	prints "out out" cat o && prints "err err" cat e &&
	prints out flux run --error=e sh -c "$both" && prints err cat e &&
	flux run --output=o -o output.stderr.type=kvs sh -c "$both" 2>err &&
	prints out cat o && grep -x err err
'

test_expect_success 'two spellings of one file do not overwrite each other' '
	flux run --output=same --error=./same sh -c "$both" &&
	prints_sorted "err out" cat same
'

test_expect_success 'a task or node tag gives a file for each' '
	flux run -N2 -n4 --output="task{{task.id}}" --error="node{{node.id}}" \
		sh -c "echo \$FLUX_TASK_RANK; echo \$FLUX_TASK_RANK >&2" &&
	prints "0 1 2 3" cat task0 task1 task2 task3 &&
	prints_sorted "2 3" cat node1
'

test_expect_success 'lines are labelled, a long one once' '
	{ head -c 300000 /dev/zero | tr "\0" x && echo; } >line &&
	flux run -N2 -l --output=o sh -c "test \$FLUX_TASK_RANK = 0 || cat line" &&
	sed "s/^/1: /" line | cmp - o
'

test_expect_success 'a file is truncated unless the mode is append' '
	flux run --output=o echo one &&
	flux run --output=o -o output.mode=append echo two &&
	prints "one two" cat o
'

test_expect_success 'large output from many nodes arrives whole, past output.limit' '
	flux run -N3 -n6 -l -o output.limit=1K --output=o cat numbers numbers &&
	cat numbers numbers >twice &&
	for rank in 0 3 5; do
		sed -n "s/^$rank: //p" o | cmp - twice || return
	done
'

test_expect_success 'a file that is slow slows the tasks of other nodes' '
	mkfifo fifo &&
	{ { await-file go && wc -l; } <fifo >count & } &&
	reader=$! &&
	test_when_finished "touch go" &&
	id=$(flux submit -N2 --output=fifo sh -c "test \$FLUX_TASK_RANK = 0 && exit
		touch began; for i in \$(seq 10); do cat numbers; done; touch wrote") &&
	eventually test -e began &&
	flux run cat twice twice twice twice twice twice >/dev/null &&
	test ! -e wrote &&
	touch go && wait $reader &&
	prints 3000000 cat count
'

# The first node's task is gone before the second's says anything.
cat >last-words <<-\END
	#!/bin/sh
	test "$FLUX_TASK_RANK" = 1 || { echo $$ >first; exec sleep 300; }
	trap 'while kill -0 "$(cat first)"; do sleep 0.05; done 2>/dev/null
		echo saved; exit' TERM
	echo $$ >second
	sleep 300 &
	wait
END
chmod +x last-words

test_expect_success 'what a cancelled job says last reaches its file' '
	id=$(flux submit -N2 --output=o ./last-words) &&
	eventually test -s first -a -s second &&
	flux cancel $id && flux job wait-event $id clean &&
	grep -x saved o
'

test_expect_success 'the writer does not wait for ever for a shell that died' '
	rm first second &&
	id=$(flux submit -N2 --output=o ./last-words) &&
	eventually test -s first -a -s second &&
	kill -KILL "$(parent_of "$(cat second)")" &&
	flux job wait-event $id clean &&
	grep "output from 1 node never came" o
'

test_expect_success 'why a job failed is in its file, and still told to the user' '
	test_expect_code 127 flux run -N2 --output=o --error=e no-such 2>err &&
	grep "flux-shell\[1\]: FATAL: task 1 .* no-such" e && grep no-such err &&
	test_must_be_empty o &&
	test_expect_code 139 flux run --output=o sh -c "kill -SEGV \$\$" 2>err &&
	grep "killed by signal 11" o && grep "killed by signal 11" err
'

test_expect_success 'a file that cannot be opened fails the job before it runs' '
	refuses "output file /no/such/x on .*: No such file" \
		flux run --output=/no/such/x touch ran &&
	test ! -e ran &&
	refuses "Is a directory" flux run -N3 --error=. sleep 300
'

test_expect_success 'a full disk fails the job, however little is written' '
	test_expect_code 1 flux run --output=/dev/full printf x 2>err &&
	grep "output file /dev/full on .*: No space left" err &&
	test_must_fail flux run -N3 --output=/dev/full yes 2>err &&
	grep "No space left" err
'

test_expect_success 'a bad option is named' '
	refuses "output.mode: .up. is neither truncate nor append" \
		flux run -o output.mode=up true &&
	refuses "output.stdout.path must name a file" \
		flux run -o output.stdout.type=file true
'

test_expect_success 'every task reads the input file, or its own' '
	sum=$(cksum <numbers) &&
	prints "$sum $sum $sum" flux run -N2 -n3 --input=numbers cksum &&
	prints_sorted "0: 0 1: 1" flux run -l -N2 --input="task{{taskid}}" cat
'

test_expect_success 'with an input file, our own input is left unread' '
	prints "0 left" sh -c "echo left | { flux run --input=task0 cat; cat; }"
'

test_expect_success 'an input file that cannot be read fails the job' '
	refuses "input file absent on .*: No such file" flux run --input=absent cat &&
	refuses "Is a directory" flux run --input=. cat
'

test_expect_success 'input goes to the ranks given, and the others get none' '
	echo x | prints_sorted "1: x 2: x" flux run -l -N2 -n4 --input=1-2 cat &&
	id=$(flux submit -N2 cat) &&
	refuses "has no task 2" flux job attach -i 2 $id &&
	echo x | prints "0: x" flux job attach -l -i 0 $id
'

test_expect_success 'unbuffered, a partial line goes out before another task ends it' '
	flux run -u -n2 --output=o sh -c "printf \$FLUX_TASK_RANK
		until test \$(wc -c <o) = 2; do sleep 0.01; done" &&
	grep -Ex "01|10" o
'

test_expect_success 'a retried job appends, and rereads its input file' '
	echo stale >o &&
	flux run -N2 --retry=1 --input=task0 --output=o sh -c \
		"echo \$FLUX_JOB_ATTEMPT\$(cat); test \$FLUX_JOB_ATTEMPT = 1" &&
	prints "00 00 10 10" grep -v flux-shell o
'

test_expect_success 'a retried job reads its piped input again' '
	echo x | prints "x 0 x 1" flux run --retry=1 sh -c \
		"cat; echo \$FLUX_JOB_ATTEMPT; test \$FLUX_JOB_ATTEMPT = 1"
'

test_done
