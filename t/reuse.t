#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='A job shell that stays passes nothing on to its next job'
. "$(dirname "$0")/lib.sh"

shell_of() {
	flux run "$@" sh -c 'echo $PPID'
}

test_expect_success 'Lua starts afresh, and a C module retires the shell' '
	cat >initrc.lua <<-\END &&
	shell.setenv("SEEN", tostring(trace) .. " " .. tostring(string.trace))
	shell.setenv("DICE", math.random(1 << 40))
	trace, string.trace = true, ("x"):rep(1 << 20)
	if shell.options.mark then
	    shell.setenv("MARK", "job")
	    plugin.register({ handlers = {
	        { topic = "task.init", fn = function() task.setenv("MARK2", "task") end },
	    } })
	end
	if shell.options.native then
	    pcall(require, "no_such_c_module")
	end
	END
	start_instance -Sconf.shell_initrc=initrc.lua &&
	first=$(shell_of) &&
	prints "$first" shell_of &&

	flux run -o mark printenv MARK MARK2 &&
	prints "nil nil" flux run sh -c "echo \$SEEN \$MARK \$MARK2" &&
	test "$(flux run printenv DICE)" != "$(flux run printenv DICE)" &&
	prints "$first" shell_of &&

	prints "$first" shell_of -o native &&
	test "$(shell_of)" != "$first"
'

test_expect_success 'the job folder is always empty and private' '
	start_instance &&
	look="ls -A \$FLUX_JOB_TMPDIR; stat -c %a \$FLUX_JOB_TMPDIR" &&
	flux run sh -c "touch \$FLUX_JOB_TMPDIR/.left" &&
	prints 700 flux run sh -c "$look" &&
	flux run sh -c "chmod 777 \$FLUX_JOB_TMPDIR" &&
	prints 700 flux run sh -c "$look" &&
	flux submit --cc=1-200 --quiet --wait -N1 -x true &&
	flux run sh -c "touch -r \$FLUX_JOB_TMPDIR was && touch \$FLUX_JOB_TMPDIR/.left &&
		sleep 0.05 && touch -r was \$FLUX_JOB_TMPDIR" &&
	prints 700 flux run sh -c "$look"
'

test_expect_success 'equal jobs keep their jobspec through an update and a purge' '
	start_instance &&
	first=$(flux submit -t1m --urgency=hold true) &&
	second=$(flux submit -t1m --urgency=hold true) &&
	flux update $first duration=2m &&
	prints "120.0 60.0" flux jobs -no {duration} $first $second &&
	flux cancel $first $second && flux queue drain &&
	flux job purge --force --num-limit=0 &&
	id=$(flux submit -t1m true) && flux job status $id &&
	flux job info $id jobspec >spec &&
	jq -e ".attributes.system | .duration == 60 and .environment.PATH" spec
'

test_expect_success 'descriptors do not pile up, and the directory is let go' '
	start_instance &&
	mkdir elsewhere &&
	pid=$(shell_of) &&
	count="ls /proc/\$PPID/fd | grep -c ." &&
	before=$(flux run sh -c "$count") &&
	flux submit --cc=1-50 --quiet --wait -n4 --cwd=elsewhere true &&
	test "$(readlink "/proc/$pid/cwd")" != "$PWD/elsewhere" &&
	test "$(flux run sh -c "$count")" -lt $((before + 10))
'

test_expect_success 'a shell that ran a userrc, or was killed while idle, is replaced' '
	start_instance &&
	: >user.lua &&
	first=$(shell_of -o userrc=user.lua) &&
	shell_of >second &&
	test "$(cat second)" != "$first" &&
	kill -KILL "$(cat second)" &&
	eventually test ! -e "/proc/$(cat second)" &&
	flux run true
'

test_done
