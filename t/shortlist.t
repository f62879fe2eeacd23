#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Short jobs that share a commit, and what a crash makes of them'
. "$(dirname "$0")/lib.sh"

# shellcheck disable=SC2034
this_boot=$(cat /proc/sys/kernel/random/boot_id)

# unpack BOOT: the folder of an instance that was killed amid `echo {cc}`, from 1
# to 30, with 8 to 23 on its shortlist.  The store has 6 and 7 as running.  By the
# slate's last line but one that is 10 and 11, and by its last, 11 and 12.
unpack() {
	rm -rf state && cp -R "$test_source/lib/statedir-5" state && chmod -R u+w state &&
		sed "s/some-boot/$1/" state/store.sql | sql state
}

# only_these_fail FIRST LAST: and each of the others has its output.
only_these_fail() {
	start_instance -Sstatedir=state &&
		flux queue drain &&
		flux jobs -a --name=echo -no "{id.dec} {result} {exception.type}" | sort -n |
		while read -r id result exception; do
			if test "$result" = COMPLETED; then flux job attach "$id"; else echo "$exception"; fi
		done >fates &&
		seq 30 | sed "$1,$2s/.*/node-failure/" | test_cmp - fates &&
		stop_instance
}

test_expect_success 'after a kill, only the jobs that were running fail' '
	unpack $this_boot &&
	only_these_fail 11 12
'

test_expect_success 'a line that was being written is not believed' '
	unpack $this_boot &&
	truncate -s -1 state/store.sqlite-slate &&
	only_these_fail 10 11
'

test_expect_success 'after a reboot, the rest of the shortlist fails too' '
	unpack another-boot &&
	only_these_fail 11 23 &&
	flux start -Sstatedir=state flux jobs -ano "{exception.note}" >notes &&
	test $(grep -c "about to start when its node went down" notes) = 11
'

test_expect_success 'so it does if the slate is lost, or damaged' '
	unpack $this_boot &&
	rm state/store.sqlite-slate &&
	only_these_fail 6 23 &&
	unpack $this_boot &&
	sed -i "\$s/^./x/" state/store.sqlite-slate &&
	only_these_fail 10 23
'

# The commit of the list took the progress from 48 to 50.
test_expect_success 'a mark from before the list shows that cached writes are gone' '
	unpack $this_boot &&
	echo 48 >state/store.sqlite-mark &&
	only_these_fail 11 12 &&
	unpack $this_boot &&
	echo 47 >state/store.sqlite-mark &&
	only_these_fail 11 23
'

test_expect_success 'a clean shutdown amid a burst leaves no job in doubt' '
	start_instance -Sstatedir=closed &&
	flux queue stop &&
	flux submit --cc=1-100 true >short &&
	flux submit --cc=1-20 sleep 300 >long &&
	flux queue start &&
	flux job status $(cat short) &&
	stop_instance &&
	echo "UPDATE shortlist SET boot = 0" | sql closed &&
	flux start -Sstatedir=closed flux jobs -no "{exception.type}" $(cat long) >fates &&
	has_lines 20 fates &&
	! grep node-failure fates
'

# Eight start in one run of the scheduler, so there is a list however slow we are.
test_expect_success 'a list is stored, and lapses when the burst is over' '
	is_settled() {
		rm -rf copy && cp -R calm copy &&
		has_lines 1 copy/store.sqlite-slate &&
		echo "CREATE TEMP TABLE t (n CHECK (n = 0));
			INSERT INTO t SELECT count(*) FROM shortlist" | sql copy
	} &&
	test_when_finished "HWLOC_SYNTHETIC=\"$HWLOC_SYNTHETIC\"" &&
	HWLOC_SYNTHETIC="core:8 pu:1" &&
	start_instance -Sstatedir=calm &&
	flux submit --cc=1-20 hold started &&
	eventually has_lines 8 started &&
	grep -aq $this_boot calm/store.sqlite-wal &&
	eventually is_settled
'

test_expect_success 'if broker and shell are killed amid a burst, no job runs twice' '
	start_instance -Sstatedir=busy &&
	broker=$(flux getattr broker.pid) &&
	flux run true &&
	shell=$(pgrep -P $broker flux-shell) &&
	flux queue stop &&
	flux submit --cc=1-200 sh -c \
		"echo {cc} >>ran; test {cc} != 100 || kill -KILL $broker $shell" >ids &&
	{ flux queue start || :; } &&
	test_expect_code 137 await_instance &&
	start_instance -Sstatedir=busy &&
	flux queue drain &&
	prints "" sh -c "sort ran | uniq -d" &&
	test $(flux jobs -no "{result}" $(cat ids) | grep -c COMPLETED) -ge 196
'

test_done
