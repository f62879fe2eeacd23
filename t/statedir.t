#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Keeping jobs in a statedir'
. "$(dirname "$0")/lib.sh"

test_expect_success 'history survives a restart' '
	start_instance -s2 -Sstatedir=state &&
	good=$(flux submit --wait -N2 echo "$(printf "caf\351")") &&
	long=$(flux submit --wait seq 300000) &&
	bad=$(flux submit sh -c "exit 3") &&
	test_expect_code 3 flux job status $bad &&
	record() {
		flux jobs -a &&
		for key in jobspec R eventlog; do flux job info $good $key || return; done &&
		flux job attach $good &&
		flux job attach $long
	} &&
	record >before &&
	stop_instance &&
	start_instance -s2 -Sstatedir=state &&
	record >after &&
	cmp before after &&
	test_expect_code 3 flux job status $bad
'

test_expect_success 'new ids follow the old ones' '
	new=$(flux start -Sstatedir=state flux submit --wait true) &&
	test $(flux job id $new) -gt $(flux job id $bad)
'

test_expect_success 'a shutdown cancels what runs, and keeps the queue in order' '
	start_instance -Sstatedir=queue &&
	running=$(occupy -N1) &&
	V=kept flux submit --cc=1-3 -N1 sh -c "echo \${V}{cc} >>order" >ids &&
	stop_instance &&
	test ! -e order &&
	flux start -Sstatedir=queue flux job status $(cat ids) &&
	prints "kept1 kept2 kept3" cat order &&
	prints CANCELED flux start -Sstatedir=queue flux jobs -no "{result}" $running
'

test_expect_success 'after SIGKILL, no job is lost and none starts twice' '
	start_instance -s2 -Sstatedir=crash &&
	running=$(flux submit -N2 hold started) &&
	eventually has_lines 2 started &&
	broker=$(flux getattr broker.pid) &&
	flux submit --cc=1-20 sh -c "echo {cc} >>ran" >ids &&
	kill -KILL $broker &&
	test_expect_code 137 await_instance &&
	start_instance -s2 -Sstatedir=crash &&
	alive started && flux cancel $running &&
	flux job status $(cat ids) &&
	prints_sorted "$(seq -s" " 20)" cat ran &&
	has_lines 2 started &&
	gone started
'

test_expect_success 'a queued job that no longer fits fails, and blocks no other' '
	start_instance -s2 -Sstatedir=shrunk &&
	occupy -N2 &&
	wide=$(flux submit -N2 true) &&
	narrow=$(flux submit true) &&
	stop_instance &&
	start_instance -Sstatedir=shrunk &&
	flux job status $narrow &&
	field "{result} {exception.note}" $wide | grep -q "^FAILED.*unsatisfiable"
'

test_expect_success 'two instances cannot share one' '
	start_instance -Sstatedir=state &&
	refuses "state" flux start -Sstatedir=state touch second &&
	refuses "state" flux start -s3 -Sstatedir=state touch second &&
	test ! -e second &&
	prints x flux run echo x
'

test_expect_success 'a statedir that cannot be used is refused' '
	touch plain &&
	refuses plain flux start -Sstatedir=plain true &&
	refuses plain/below flux start -s2 -Sstatedir=plain/below true
'

test_expect_success 'a statedir of format 1 opens whole' '
	cp -R "$test_source/lib/statedir-1" old && chmod -R u+w old &&
	sql old <old/store.sql &&
	start_instance -Sstatedir=old &&
	flux jobs -ano "{id.dec}" | sort -n >ids &&
	has_lines 9 ids &&
	prints "echo:CD long:CD sh:F sleep:TO program1:F program2:F sleep:CA" \
		flux jobs -no "{name}:{status_abbrev}" $(head -n7 ids) &&
	prints "short short" flux job attach $(sed -n 1p ids) &&
	prints "$(seq -s" " 1100)" flux job attach $(sed -n 2p ids) &&
	prints kept1 flux job attach $(sed -n 8p ids) &&
	prints kept2 flux job attach $(sed -n 9p ids)
'

test_expect_success 'its jobs are counted, and found by each index' '
	start_instance -Sstatedir=old &&
	names() { flux jobs -no "{name}" "$@"; } &&
	prints "program2" names -a --name=program2 &&
	prints "echo" names -a --name=echo -u 0 &&
	prints "sleep echo" names -a -i n1 &&
	prints "sleep echo" names -a -i 1 &&
	prints "sleep sleep" names -f timeout,canceled &&
	prints_sorted "program1 program2 sh" names -f failed &&
	prints "0 running, 4 completed, 5 failed, 0 pending, 0 inactive purged" \
		flux jobs --stats -n
'

test_expect_success 'a purge leaves nothing of its jobs but the id clock' '
	start_instance -Sstatedir=old &&
	last=$(flux job id $(flux submit --wait seq 9999)) &&
	flux job purge --force --num-limit=0 &&
	prints "" find old -name "output-*" &&
	stop_instance &&
	echo "CREATE TEMP TABLE t (n CHECK (n = 0));
		INSERT INTO t SELECT count(*) FROM document" | sql old &&
	new=$(flux start -Sstatedir=old flux submit --wait true) &&
	test $(flux job id $new) -gt $last
'

test_expect_success 'a store that is damaged or too new is refused, and left alone' '
	flux start -Sstatedir=other true &&
	store=$(grep -rl "^SQLite format 3" other) &&
	python3 -c "import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute(\"PRAGMA user_version = 9999\")
db.close()" $store &&
	cp $store copy &&
	refuses "9999|newer" flux start -Sstatedir=other true &&
	cmp $store copy &&
	seq 1000 | tee copy >$store &&
	refuses "other" flux start -Sstatedir=other true &&
	cmp $store copy
'

test_done
