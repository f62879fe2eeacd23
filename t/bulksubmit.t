#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='A job for each input'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

# plan ARG...: what would be submitted, with a semicolon after each job.
plan() {
	flux bulksubmit --dry-run "$@" >plan && sed "s/^bulksubmit: submit //; s/\$/;/" plan
}

test_expect_success 'each combination runs, and the worst status is ours' '
	prints_sorted "a1 a2 b1 b2" flux bulksubmit --watch --quiet echo {0}{1} ::: a b ::: 1 2 &&
	test_expect_code 3 flux bulksubmit --wait sh -c "exit {}" ::: 1 3 0
'

test_expect_success 'the last list turns fastest, and a linked one goes round' '
	prints "3 1; 4 1; 3 2; 4 2;" plan {1} {0} ::: 1 2 ::: 3 4 &&
	prints "1ax; 1by; 2cx; 2ay;" plan {0}{1}{2} ::: 1 2 :::+ a b c ::: x y
'

test_expect_success 'inputs come from standard input, or files as people save them' '
	printf "\357\273\277a b\r\n\r\nc" >list &&
	prints "[a b]; [c];" plan [{}] <list &&
	prints "a b1; c2;" plan {0}{1} :::: - ::::+ /dev/fd/3 <list 3<<-END &&
		1
		2
	END
	prints "a; b; c;" plan --sep=none :::: list &&
	printf "a b\0c\0" >zeros &&
	prints "a b; c;" plan --sep="\\0" <zeros &&
	printf "a, b" | prints "a; b;" plan --sep=", "
'

test_expect_success 'substitutions work in options, and other braces pass through' '
	prints "-n2 --output=o.0 x 1 d;" plan -n {1} --output=o.{seq} -l {./%} {seq1} {.//}{cc} ::: d/x.c ::: 2 &&
	flux bulksubmit --wait --output="{}.{{name}}" sh -c "x={}; echo \${x} | awk \"{print}\"" ::: p q &&
	prints "p q" cat p.sh q.sh
'

test_expect_success 'an input stays one argument, byte for byte' '
	odd=$(printf "a \$b;\047 {0} \351") &&
	prints "$odd" flux bulksubmit --watch --quiet printf %s {} ::: "$odd"
'

test_expect_success '--cc may come from an input' '
	prints_sorted "a1 a2 b7" flux bulksubmit --watch --quiet --cc={1} echo {0}{cc} ::: a b :::+ 1-2 7
'

test_expect_success 'ids come in the order of the inputs, however many' '
	seq 600 >numbers &&
	flux bulksubmit --urgency=hold --job-name={} true <numbers >ids &&
	flux jobs -no "{name}" $(cat ids) | test_cmp numbers - &&
	cancel_all
'

test_expect_success '--shuffle changes only the order' '
	plan {seq1}-{} <numbers >straight &&
	plan --shuffle {seq1}-{} <numbers >shuffled &&
	! cmp -s straight shuffled &&
	sort -n shuffled | test_cmp straight -
'

test_expect_success 'a mistake in one job leaves none submitted' '
	refuses "-nx sleep 300: --ntasks" flux bulksubmit -n{} sleep 300 ::: 1 x &&
	no_jobs
'

test_expect_success 'a job that the broker refuses is named, and the others run' '
	test_expect_code 1 flux bulksubmit --watch --quiet -N{} echo {} ::: 99 1 >out 2>err &&
	prints 1 cat out &&
	grep -e "-N99 echo 99: unsatisfiable" err
'

test_expect_success 'each input may have a log of its own' '
	prints "" flux bulksubmit --watch --quiet --log={}.log echo {}{1} ::: a b ::: 1 &&
	prints "a1 b1" cat a.log b.log
'

test_expect_success 'no input, too much, and --define are refused' '
	refuses "no job" flux bulksubmit echo {} </dev/null &&
	refuses "list \{1\} is empty" flux bulksubmit echo ::: a ::: &&
	refuses "missing: No such" flux bulksubmit echo :::: missing &&
	refuses "too many" flux bulksubmit true :::: numbers :::: numbers :::: numbers &&
	refuses "define is not supported.*Python" flux bulksubmit --define=a=x true ::: 1
'

test_done
