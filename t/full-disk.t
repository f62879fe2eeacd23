#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='A disk that is full or failing'

# Small disks are mounted in a namespace of our own.
if test -z "${EFFLUX_TEST_MOUNTS-}" && unshare -rm true 2>/dev/null; then
	EFFLUX_TEST_MOUNTS=1 exec unshare -rm "$0" "$@"
fi
. "$(dirname "$0")/lib.sh"
test -z "${EFFLUX_TEST_MOUNTS-}" || test_set_prereq MOUNTS

new_disk() {
	mkdir -p disk && mount -t tmpfs -o size=16m,mode=700 small disk &&
		test_when_finished 'umount -l disk' && rm -f go ran
}

fill_disk() {
	! cat /dev/zero >disk/filler 2>/dev/null
}

# gated COMMAND: prints the id of a job that has started, and runs the
# command once there is a file named go.
gated() {
	flux submit --wait-event=start -N1 sh -c "await-file go; $1"
}

logged() {
	flux dmesg | grep -q "$1"
}

export full='cannot store the job: .*No space left on device'

test_expect_success MOUNTS 'a refused job leaves no trace, and the next one fits' '
	new_disk &&
	start_instance -Sstatedir=disk &&
	old=$(flux submit --wait echo old) &&
	flux kvs put k=old &&
	fill_disk &&
	refuses "$full" flux submit --key=k --flags=waitable --cc=1-50 touch ran &&
	refuses "No space left" flux kvs put k=new &&
	prints old flux kvs get k &&
	prints $old flux jobs -ano "{id}" &&
	flux job wait --all &&
	rm disk/filler &&
	prints new flux run --key=k echo new &&
	test ! -e ran
'

test_expect_success MOUNTS 'an ensemble that is too large for the disk blocks nothing' '
	new_disk &&
	start_instance -Sstatedir=disk &&
	head -c 14m /dev/zero >disk/filler &&
	refuses "$full" flux submit --cc=1-20000 true &&
	prints x flux run echo x
'

test_expect_success MOUNTS 'what ends is served, what is queued waits, and all is stored later' '
	new_disk &&
	start_instance -s2 -Sstatedir=disk &&
	flux resource drain 1 spare &&
	running=$(gated "seq 20000; exit 3") &&
	next=$(flux submit -N1 sh -c "echo >>ran") &&
	doomed=$(flux submit -N1 --urgency=hold true) &&
	fill_disk &&
	touch go &&
	test_expect_code 3 flux job status $running &&
	eventually logged "new jobs are refused.*No space left" &&
	refuses "$full" flux submit true &&
	refuses "done, but.*No space left" flux cancel $doomed &&
	refuses "done, but.*No space left" flux queue disable -m closed &&
	refuses "done, but.*No space left" flux resource drain --force 1 broken &&
	check() {
		prints "$doomed:CA $running:F" flux jobs -f canceled,failed -no "{id}:{status_abbrev}" &&
		test_expect_code 3 flux job attach $running >out &&
		seq 20000 | cmp - out
	} &&
	check &&
	flux jobs --stats-only | grep "2 failed" &&
	test ! -e ran &&
	rm disk/filler &&
	flux job status $next &&
	flux kvs put stored=yes &&
	kill_instance "$(flux getattr broker.pid)" &&
	start_instance -s2 -Sstatedir=disk &&
	check &&
	has_lines 1 ran &&
	flux queue status | grep "disabled: closed" &&
	flux resource drain | grep broken
'

test_expect_success MOUNTS 'a time limit does not count the wait for the disk' '
	new_disk &&
	start_instance -Sstatedir=disk &&
	gated true &&
	next=$(flux submit -N1 -t 1h true) &&
	fill_disk &&
	touch go &&
	eventually logged "new jobs are refused" &&
	freed=$(date +%s.%N) &&
	rm disk/filler &&
	flux job status $next &&
	flux job info $next R | jq -e ".execution.expiration >= $freed + 3600"
'

test_expect_success MOUNTS 'output waits for room, and none is lost' '
	new_disk &&
	start_instance -Sstatedir=disk &&
	id=$(gated "seq 1000000") &&
	fill_disk &&
	touch go &&
	eventually logged "new jobs are refused.*output-.*No space left" &&
	rm disk/filler &&
	flux job status $id &&
	flux job attach $id >out &&
	seq 1000000 | cmp - out
'

test_expect_success MOUNTS 'an instance ends and starts on a full disk, and loses no job' '
	new_disk &&
	start_instance -Sstatedir=disk &&
	running=$(gated true) &&
	next=$(flux submit -N1 sh -c "echo >>ran") &&
	fill_disk &&
	touch go &&
	flux job status $running &&
	stop_instance &&
	grep "latest changes are not stored" instance.err &&
	start_instance -Sstatedir=disk &&
	prints_sorted "$(printf "%s\n" $running $next | joined)" flux jobs -ano "{id}" &&
	test ! -e ran &&
	rm disk/filler &&
	flux job status $next &&
	has_lines 1 ran
'

for earlier in 0 1; do
	test_expect_success MOUNTS "with no statedir and $earlier on record, the queue runs on" '
		new_disk &&
		start_instance -Srundir=disk &&
		if test $earlier = 1; then flux run true && flux jobs -a; fi &&
		running=$(gated "echo kept") &&
		next=$(flux submit -N1 true) &&
		fill_disk &&
		touch go &&
		flux job status $running $next &&
		check() {
			prints "$next $running" flux jobs -c2 -ano "{id}" &&
			prints kept flux job attach $running
		} &&
		check &&
		refuses "$full" flux submit true &&
		rm disk/filler &&
		eventually logged "written again" &&
		check &&
		prints x flux run echo x
	'
done

# Past this limit even a write into a file's own bytes fails.
for option in -Slog-stderr-level=3 -Sstatedir=state; do
	test_expect_success "writes that fail corrupt nothing ($option)" '
		rm -f go &&
		start_instance $option &&
		broker=$(flux getattr broker.pid) &&
		flux submit --cc=1-40 --wait --quiet true &&
		running=$(gated "echo kept") &&
		flux jobs -a >/dev/null &&
		prlimit --pid $broker --fsize=20000: &&
		touch go &&
		flux job status $running &&
		flux jobs --stats-only | grep " 41 completed" &&
		refuses "cannot store the job: .*File too large" flux submit true &&
		prlimit --pid $broker --fsize=unlimited: &&
		flux run true &&
		prints kept flux job attach $running &&
		flux jobs -f completed -no "{id}" >ids &&
		has_lines 42 ids
	'
done

test_done
