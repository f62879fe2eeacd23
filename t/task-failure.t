#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='When a task or a shell dies'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts=a,b

# The last of two tasks fails when the first is ready.
cat >one-fails <<-\END
	#!/bin/sh
	test "$FLUX_TASK_RANK" = 0 && exec hold "$1"
	until test -s "$1"; do sleep 0.05; done
	exit 3
END
chmod +x one-fails

test_expect_success 'exit-on-error ends the other tasks, and names the cause' '
	test_expect_code 3 flux run -N2 -o exit-on-error ./one-fails first 2>err &&
	grep "task 1 on b" err &&
	gone first
'

test_expect_success 'exit-timeout does so after a while' '
	test_expect_code 3 flux run -N2 -o exit-timeout=0.2s ./one-fails second 2>err &&
	grep "task 1 on b.*exit-timeout" err &&
	gone second
'

test_expect_success 'within it, the others may finish' '
	test_expect_code 3 flux run -N2 sh -c "
		test \$FLUX_TASK_RANK = 1 && echo \$\$ >early && exit 3
		until test -s early && ! test -e /proc/\$(cat early); do sleep 0.05; done
		echo finished" >out &&
	prints finished cat out
'

test_expect_success 'a task that succeeds early starts no clock' '
	prints finished flux run -N2 -o exit-timeout=0.01s -o exit-on-error sh -c "
		test \$FLUX_TASK_RANK = 1 && echo \$\$ >good && exit
		until test -s good && ! test -e /proc/\$(cat good); do sleep 0.05; done
		echo finished"
'

test_expect_success 'the first bad status of a node is named, unless it is alone' '
	test_expect_code 3 flux run -N2 -n4 sh -c "exit \$((FLUX_TASK_RANK / 2 * 3))" 2>err &&
	prints 1 grep -c "task [23] on b exited with status 3" err &&
	test_expect_code 3 flux run sh -c "exit 3" 2>err &&
	! grep "task 0" err
'

test_expect_success 'a limit that kills a task is named, also behind a wrapper' '
	test_expect_code 152 flux run -o rlimit.cpu=1 -o rlimit.core=0 \
		sh -c "while :; do :; done" 2>err &&
	grep "task 0 on . was killed by signal 24.*limit cpu is 1 second" err &&
	test_expect_code 153 flux run -o rlimit.fsize=1000 -o rlimit.core=0 \
		sh -c "head -c 2000 /dev/zero >big; exit" 2>err &&
	grep "task 0 on . exited with status 153.*limit fsize is 1000 bytes" err
'

# runs_badly STATUS MESSAGE SCRIPT, which is a format for printf.
runs_badly() {
	# shellcheck disable=SC2059
	printf "$3" >script && chmod +x script &&
		test_expect_code "$1" flux run ./script 2>err &&
		grep "task 0 on .*script: .*$2" err
}

test_expect_success 'so is what is wrong with a script' '
	runs_badly 127 "interpreter is missing: /no/perl$" "#! /no/perl -w\n" &&
	runs_badly 127 CRLF "#!/bin/sh\r\ntrue\r\n" &&
	runs_badly 127 CRLF "#!/usr/bin/env sh\r\ntrue\r\n" &&
	runs_badly 2 "byte order mark" "\357\273\277#!/bin/bash\nexit 2\n" &&
	test_expect_code 127 flux run no-such-program 2>err &&
	grep "task 0 on . cannot start no-such-program: No such file" err
'

if unshare -rm true 2>/dev/null; then
	test_set_prereq MOUNTS
fi

# killed_with COUNT: a task is killed, in an instance whose /proc/vmstat is a
# pipe that counts 4 OOM kills while the task runs, and COUNT afterwards.
killed_with() {
	rm -f vmstat && mkfifo vmstat &&
		test_expect_code 137 unshare -rm sh -c '
			mount --bind vmstat /proc/vmstat && exec flux start "$@"' - \
			flux run sh -c "echo oom_kill 4 >vmstat
			flux job hostpids \$FLUX_JOB_ID # the shell has read it, once it answers
			(echo oom_kill $1 >vmstat) >/dev/null 2>&1 & kill -KILL \$\$" 2>err &&
		grep "task 0 on .* was killed by signal 9" err
}

test_expect_success MOUNTS 'SIGKILL is put down to memory only after an OOM kill' '
	killed_with 5 &&
	grep "probably ran out of memory" err &&
	killed_with 4 &&
	! grep memory err
'

# Starts a job on both nodes, with a process that has left its session.  Sets
# $id, and $shell to the pid of its job shell on the second node.
start_victim() {
	rm -f pids shell.* &&
		id=$(flux submit -N2 sh -c '
			echo $PPID >shell.$FLUX_TASK_RANK
			printenv FLUX_JOB_TMPDIR >tmpdir.$FLUX_TASK_RANK
			setsid hold pids & hold pids') &&
		eventually has_lines 4 pids &&
		export id shell &&
		shell=$(cat shell.1)
}

test_expect_success 'a killed job shell fails its job, and leaves nothing' '
	start_victim &&
	kill -KILL $shell &&
	test_expect_code 9 flux job status -e9 $id &&
	prints FAILED field "{result}" $id &&
	field "{exception.note}" $id | grep "shell" &&
	gone pids &&
	test ! -e "$(cat tmpdir.1)"
'

test_expect_success 'and spares the other jobs of its node' '
	test_when_finished cancel_all &&
	other=$(flux submit -N2 -n2 hold other) &&
	eventually has_lines 2 other &&
	! flux run -N2 -n2 sh -c "kill -KILL \$PPID; exec sleep 300" &&
	prints RUN field "{state}" $other &&
	alive other
'

test_expect_success 'a killed warm shell fails its jobs, and leaves nothing' '
	start_victim &&
	kill -KILL $(parent_of $shell) &&
	test_expect_code 9 flux job status -e9 $id &&
	prints "FAILED node-failure" field "{result} {exception.type}" $id &&
	eventually gone pids &&
	eventually test ! -e "$(cat tmpdir.1)"
'

test_expect_success 'tasks do not outlive both shells being killed at once' '
	rm pids &&
	id=$(flux submit sh -c "echo \$PPID >both; hold pids & hold pids") &&
	eventually has_lines 2 pids && shell=$(cat both) &&
	warm=$(parent_of $shell) && kill -STOP $warm && kill -KILL $shell $warm &&
	test_expect_code 9 flux job status -e9 $id && eventually gone pids
'

test_expect_success 'the node then takes jobs again' '
	prints_sorted "a b" flux run -N2 flux getattr hostname
'

test_expect_success 'job shells are forks of one warm shell' '
	flux submit --cc=1-2 -N2 --quiet --watch \
		sh -c "grep PPid /proc/\$PPID/status" >out &&
	prints "2 2" sh -c "sort out | uniq -c | awk \"{ print \\\$1 }\""
'

test_expect_success 'kill 0 under nosetpgrp reaches only the tasks of that job' '
	other=$(occupy) &&
	test_expect_code 143 flux run -o nosetpgrp sh -c "kill 0" &&
	prints RUN field {state} "$other" &&
	cancel_all
'

test_expect_success 'a child that left its group gets SIGTERM on cancel' '
	cat >escapee <<-\END &&
	trap "touch got-term; exit" TERM
	touch escaped
	sleep 300 & wait
	END
	id=$(flux submit sh -c "setsid sh escapee & wait") &&
	eventually test -e escaped &&
	flux cancel "$id" &&
	flux job wait-event "$id" clean &&
	test -e got-term
'

test_expect_success 'a job folder deeper than a path can be long is removed' '
	dir=$(flux run python3 -c "import os
print(top := os.environ[\"FLUX_JOB_TMPDIR\"])
os.chdir(top)
for _ in range(30):
    os.mkdir(200 * \"d\")
    os.chdir(200 * \"d\")") &&
	test -n "$dir" && ! test -e "$dir"
'

test_done
