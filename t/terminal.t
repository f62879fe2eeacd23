#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Instances and jobs on a terminal'
. "$(dirname "$0")/lib.sh"

# The terminal echoes what is typed, so each text awaited is one that only a
# program prints.  These say "ready" when they have the terminal.
cat >stay <<-\END
	#!/bin/sh
	echo ready
	exec hold "${1:-pids}"
END
cat >ask <<-\END
	#!/bin/sh
	echo ready
	read -r answer && echo "$answer" >line
END
chmod +x stay ask

for options in "" -s2; do
	test_expect_success "flux start $options gives a shell in the instance" '
		test_expect_code 3 terminal.py \
			see:prompt "type:flux run echo \$((6 * 7))" see:42 \
			see:prompt "type:exit 3" -- flux start $options
	'

	test_expect_success "flux start $options: Ctrl-C ends only the command" '
		terminal.py see:prompt type:./stay see:ready ctrl:C \
			see:prompt "type:echo status=\$?" see:status=130 \
			"type:flux exec true && flux run true; exit" -- flux start $options
	'

	test_expect_success "flux start $options: Ctrl-Z and fg work" '
		rm -f line &&
		terminal.py see:prompt type:./ask see:ready \
			ctrl:Z see:Stopped see:prompt \
			"type:flux run echo \$((7 * 8))" see:56 see:prompt \
			type:fg see:ask type:typed \
			see:prompt type:exit -- flux start $options &&
		prints typed cat line
	'

	test_expect_success "flux start $options: Ctrl-C reaches a given command" '
		test_expect_code 130 terminal.py see:ready ctrl:C -- \
			flux start $options ./stay
	'

	test_expect_success "flux start $options: a hangup ends everything" '
		rm -f held &&
		test_expect_code 129 terminal.py see:prompt \
			"type:flux exec flux getattr broker.pid >held; flux run ./stay held" \
			see:ready hangup -- flux start $options &&
		eventually gone held
	'
done

test_expect_success 'bash has job control, and the outer shell gets it back' '
	terminal.py see:prompt "type:SHELL=/bin/bash flux start -s2" \
		"type:echo \$((6 * 7))\${BASH:+bash}" see:42bash \
		type:./stay see:ready ctrl:Z see:Stopped "type:kill -9 %1 \$\$" \
		see:prompt "type:echo status=\$?" see:status=137 type:exit -- sh -i >out &&
	! grep "no job control" out
'

test_expect_success 'Ctrl-C in flux run ends the job with 130' '
	terminal.py see:prompt "type:flux run -N2 ./stay" see:ready see:ready \
		ctrl:C see:prompt "type:echo status=\$?" see:status=130 type:exit -- \
		flux start -s2
'

test_expect_success 'a second Ctrl-C cancels a job that ignores the first' '
	test_expect_code 143 terminal.py see:ready ctrl:C "see:Ctrl-C again" \
		ctrl:C see:type=cancel -- \
		flux start flux run env --ignore-signal=INT ./stay
'

test_expect_success 'a job reads from the terminal, up to Ctrl-D' '
	terminal.py type:quiet see:QUIET ctrl:D -- \
		flux start flux run stdbuf -oL tr a-z A-Z
'

test_expect_success 'flux run in the background is not stopped for input' '
	terminal.py see:prompt "type:flux run echo \$((6 * 7)) & wait \$!" see:42 \
		see:prompt "type:echo status=\$?" see:status=0 type:exit -- flux start
'

test_done
