#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='What a statedir brings back, and which ones are refused'
. "$(dirname "$0")/lib.sh"

test_expect_success 'it is made with its parents, private, and kept' '
	flux start -Sstatedir=a/b/state flux submit --wait seq 9999 &&
	ls a/b/state/output-* &&
	prints "" find a -perm /077
'

test_expect_success 'all that was acknowledged comes back after SIGKILL' '
	start_instance -s2 -Sstatedir=killed &&
	broker=$(flux getattr broker.pid) &&
	long=$(flux submit --wait seq 99999) &&
	flux queue stop -m later &&
	flux submit --cc=1-3 true >ids &&
	flux job urgency $(sed -n 1p ids) 20 &&
	flux resource drain 1 broken &&
	flux queue disable -m closed &&
	flux kvs put small=1 &&
	seq 99999 >large &&
	flux kvs put --raw large=- <large &&
	flux kvs put --append large=end &&
	flux cancel $(sed -n 2p ids) &&
	kill_instance $broker &&
	cp -R killed logged &&
	start_instance -s2 -Sstatedir=killed &&
	prints "S:20 CA:16 S:16" flux jobs -no "{status_abbrev}:{urgency}" $(cat ids) &&
	flux job attach $long >out && cmp large out &&
	flux queue status >out && grep "disabled: closed" out && grep "stopped: later" out &&
	flux resource drain | grep broken &&
	prints 1 flux kvs get small &&
	flux kvs get --raw large >out &&
	printf end | cat large - | cmp - out
'

test_expect_success 'a SIGKILL amid writes loses none that was acknowledged' '
	write() {
		while flux submit --urgency=hold true >>jobs &&
			flux kvs put --append count=x && echo >>counted; do :; done 2>/dev/null
	} &&
	: >counted &&
	for least in 3 8 15; do
		start_instance -Sstatedir=busy &&
		broker=$(flux getattr broker.pid) &&
		{ write & } &&
		eventually awk "END { exit NR < $least }" counted &&
		kill_instance $broker &&
		wait || return
	done &&
	start_instance -Sstatedir=busy &&
	flux jobs -c0 -no "{id}" >known &&
	! grep -vxFf known jobs &&
	test $(flux kvs get --raw count | wc -c) -ge $(wc -l <counted)
'

# damaged FOLDER PATTERN COMMAND: once the command has run in a copy of the
# folder, that is refused and not changed.
damaged() {
	rm -rf copy before && cp -R "$1" copy && (cd copy && eval "$3") &&
		cp -R copy before &&
		refuses "copy/store.sqlite.*$2" flux start -Sstatedir=copy true &&
		diff -r before copy
}

# scribble FILE OFFSET
scribble() {
	yes | head -c 4096 | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_expect_success 'a damaged store is refused, and left as it was' '
	flux start -Sstatedir=killed flux kvs put closed=cleanly &&
	damaged killed damaged "truncate -s 8192 store.sqlite" &&
	damaged killed damaged "truncate -s -100 store.sqlite" &&
	damaged killed "empty or missing" "truncate -s 0 store.sqlite" &&
	damaged killed "empty or missing" "rm store.sqlite" &&
	damaged killed damaged "scribble store.sqlite 0" &&
	damaged killed damaged "scribble store.sqlite 20480"
'

test_expect_success 'so is one whose log has lost commits' '
	damaged logged "lost the last" "scribble store.sqlite-wal 0" &&
	damaged logged "lost the last" "scribble store.sqlite-wal 300000" &&
	damaged logged "lost the last" "truncate -s -1 store.sqlite-wal" &&
	damaged logged "lost the last" "rm store.sqlite-wal" &&
	damaged logged "empty or missing" "truncate -s 0 store.sqlite"
'

test_expect_success 'without its mark, what is left of that one opens' '
	damaged logged "remove its -mark file" "truncate -s -1 store.sqlite-wal" &&
	rm copy/store.sqlite-mark &&
	prints 1 flux start -Sstatedir=copy flux kvs get small
'

test_expect_success 'a newer store, or a foreign one, is refused and left as it was' '
	damaged killed "format 9999, from a newer" "echo PRAGMA user_version = 9999 | sql ." &&
	damaged killed "other program" "rm store.sqlite*; echo \"CREATE TABLE t (n)\" | sql ."
'

for format in 2 3 4; do
	test_expect_success "a statedir of format $format opens whole" '
		rm -rf old && cp -R "$test_source/lib/statedir-$format" old && chmod -R u+w old &&
		sed "/resource.drains/s/n0/$(uname -n)/" old/store.sql | sql old &&
		start_instance -s2 -Sstatedir=old &&
		flux jobs -ano "{id.dec}" | sort -n >ids &&
		prints "echo:CD seq:CD false:F printenv:S" \
			flux jobs -no "{name}:{status_abbrev}" $(cat ids) &&
		prints short flux job attach $(sed -n 1p ids) &&
		prints "$(seq -s" " 1100)" flux job attach $(sed -n 2p ids) &&
		flux resource drain | grep broken &&
		prints 1 flux kvs get dir.small &&
		prints "$(printf %04096d 7)" flux kvs get large &&
		flux queue status | grep "stopped: later" &&
		flux queue start &&
		prints kept flux job attach $(sed -n 4p ids) &&
		flux submit --key=first --cwd=/ echo short | flux job id >id &&
		if test $format -ge 3; then head -n1 ids | cmp - id; fi
	'
done

test_done
