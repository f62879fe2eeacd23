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
