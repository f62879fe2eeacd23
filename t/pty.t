#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Tasks on terminals of their own'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

# Runs its arguments, and then says whether the terminal is as it was.
cat >guard <<-\END
	#!/bin/sh
	before=$(stty -g)
	"$@"
	echo "status=$? modes=$(test "$(stty -g)" = "$before" && echo same)"
END
# Once the client's terminal is raw, its job sends it a signal.
cat >victim <<-\END
	#!/bin/sh
	ulimit -c 0
	exec flux run -o pty.interactive sh -c "echo ready; read -r x
		while ! stty -F $(tty) | grep -q -e -icanon; do sleep 0.05; done
		kill -$1 $$; exec sleep 300"
END
cat >listen <<-\END
	#!/bin/sh
	stty noflsh # or the terminal may discard what answers a signal
	echo ready
	read -r line
END
chmod +x guard victim listen
export inner="env PS1=job% sh -i"

test_expect_success '-o pty gives each task a controlling terminal' '
	flux run -l -N2 -n3 -o pty sh -c "test -t 0 && echo in >/dev/tty; echo e >&2" >out &&
	prints_sorted "0: e 0: in 1: e 1: in 2: e 2: in" tr -d "\r" <out
'

test_expect_success 'pty.ranks picks the tasks, which must exist' '
	prints_sorted "0: 1 1: 0 2: 1" sh -c "flux run -l -n3 -o pty.ranks=1 \
		sh -c \"test -t 1; echo \\\$?\" | tr -d \"\r\"" &&
	refuses "pty.ranks: the job has no task 1" flux run -o pty.ranks=0-1 true
'

test_expect_success 'every byte that a terminal prints arrives, also in a file' '
	seq 100000 >expected &&
	flux run -o pty cat expected | tr -d "\r" | cmp - expected &&
	flux run -o pty --output=out cat expected &&
	tr -d "\r" <out | cmp - expected
'

test_expect_success 'piped input reaches a terminal, and so does its end' '
	printf "a\nb" | flux run -o pty sh -c "cat >got; cat" >out &&
	printf "a\nb" | cmp - got &&
	echo "echo \$((6 * 7))" | flux run -o pty.interactive bash --norc >out &&
	grep 42 out
'

test_expect_success 'an interactive job gets the keys, and gives its status' '
	terminal.py see:job% type:./listen see:ready ctrl:C see:job% \
		"type:exit 3" "see:status=3 modes=same" -- \
		./guard flux run -o pty.interactive $inner
'

test_expect_success 'only task 0 is interactive; the others have no input' '
	terminal.py see:ended type: "see:status=0 modes=same" -- \
		./guard flux run -N2 -o pty.interactive sh -c \
		"test -t 0 && exec head -n1; cat; echo ended"
'

test_expect_success 'the window has our size from the start, and follows it' '
	terminal.py see:sized "see:30 100" size:41x123 "see:41 123" -- sh -c "
		stty rows 30 cols 100; echo sized
		exec flux run -o pty.interactive sh -c \"trap : WINCH; stty size
			until stty size | grep 41; do sleep 0.05; done\""
'

test_expect_success 'Ctrl-] detaches, and attach shows only what was missed' '
	terminal.py see:job% "type:x=6; echo \$((x * 7)); await-file gone; echo \$((x * 8)); touch said" \
		see:42 ctrl:] "see:flux job attach" "see:status=0 modes=same" -- \
		./guard flux run -o pty.interactive $inner &&
	id=$(flux jobs -no {id}) &&
	touch gone && eventually test -e said &&
	terminal.py see:48 "type:echo \$((x * 9)); exit 5" see:54 \
		"see:status=5 modes=same" -- ./guard flux job attach $id >out &&
	! grep 42 out
'

test_expect_success 'a session is stored only with pty.capture' '
	test_expect_code 5 flux job attach $id >out &&
	test_must_be_empty out &&
	flux run -o pty.interactive -o pty.capture echo kept >out &&
	flux job attach $(flux job last) | grep kept &&
	flux run -o pty.interactive -o pty.capture --output=file echo both >out &&
	grep both out && grep both file
'

test_expect_success 'with nobody attached it runs on, and its last words are kept' '
	id=$(flux submit --wait -o pty.interactive seq 500000) &&
	flux job attach $id | tr -d "\r" >out &&
	prints 500000 tail -n1 out &&
	test $(wc -c <out) -lt 100000
'

test_expect_success 'an attached client gets all of a long session' '
	flux run -o pty.interactive cat expected | tr -d "\r" | cmp - expected
'

test_expect_success 'the terminal is restored however the client ends' '
	for signal in QUIT:131 TERM:143; do
		terminal.py see:ready type: "see:status=${signal#*:} modes=same" -- \
			./guard ./victim ${signal%:*} || return
	done &&
	cancel_all
'

test_expect_success 'Ctrl-C and then Ctrl-Z detaches from a job with no terminal' '
	terminal.py see:ready ctrl:C "see:Ctrl-Z to detach" ctrl:Z see:detached -- \
		sh -c "stty noflsh; exec flux run env --ignore-signal=INT \
			sh -c \"echo ready; exec sleep 300\"" &&
	prints RUN flux jobs -no {state} &&
	cancel_all
'

test_done
