#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Following jobs: output events, attach, eventlog and watch'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

# transcript JOBID FILTER: what jq makes of each of its output events.
transcript() {
	flux job eventlog -p output --format=json "$1" | jq -cr "$2"
}

test_expect_success 'guest.output has a header, a line an event, and the ends' '
	id=$(flux submit --wait -N2 sh -c "test \$FLUX_TASK_RANK = 0 || printf \"a\nb\n\377\"") &&
	prints "header data data data data data" transcript $id .name &&
	prints "2 null null null null null" transcript $id .context.count.stdout &&
	prints "[\"1\",\"a\\n\",null] [\"1\",\"b\\n\",null] [\"1\",\"/w==\",\"base64\"]" \
		transcript $id ".context | select(.data) | [.rank, .data, .encoding]" &&
	prints "stderr0-1 stdout0-1" transcript $id ".context | select(.eof) | .stream + .rank"
'

test_expect_success 'a lookup gives the same events' '
	flux job eventlog -p output --format=json $id >expected &&
	flux job info $id guest.output | cmp - expected
'

test_expect_success 'redirects and the log of the shell are events too' '
	id=$(flux submit --output=o sh -c "kill -SEGV \$\$") &&
	flux job wait-event -p output -m path=o -c2 $id redirect | grep stderr &&
	flux job wait-event -p output -m level=3 $id log | grep "signal 11"
'

test_expect_success 'a running job has events so far, and more for who follows' '
	id=$(flux submit sh -c "echo early; await-file more; echo late") &&
	flux job wait-event -p guest.output $id data &&
	prints "header data" transcript $id .name &&
	flux job info $id guest.output >out && has_lines 2 out &&
	touch more &&
	flux job eventlog -F -p output $id | grep "data=\"late"
'

test_expect_success 'a slow reader of events slows its job, on any broker' '
	id=$(flux submit sh -c "await-file read; seq -f %01000g 20000; touch wrote") &&
	{ flux exec -n -r1 sh -c "flux job eventlog -F -f json -p output $id |
		{ read -r header; touch read; await-file go; cat; } >events" & } &&
	test_when_finished "touch go" &&
	eventually test -e read &&
	flux run seq -f %01000g 40000 >/dev/null &&
	test ! -e wrote &&
	touch go && wait $! &&
	seq -f %01000g 20000 >expected &&
	jq -j ".context.data // empty" events | cmp - expected
'

test_expect_success 'a lookup of too much is refused, and input is not stored' '
	id=$(flux submit --wait seq -f %01000g 40000) &&
	refuses "over 32 MiB" flux job info $id guest.output &&
	refuses "input is not stored" flux job eventlog -p input $id
'

test_expect_success 'a client that follows RFC 24 and RFC 50 can send input' '
	id=$(flux submit -n2 cat) &&
	PYTHONPATH=$test_source/lib python3 - "$(flux job id $id)" <<-\END
		import json, sys, wire
		job, client = int(sys.argv[1]), wire.Client()
		def watch(path):
		    body = {"id": job, "path": path, "flags": 0}
		    return client.send("job-info.eventlog-watch", body, flags=wire.STREAMING)
		tag, event = watch("guest.exec.eventlog"), {"name": None}
		while event["name"] != "shell.init":
		    event = json.loads(client.receive(tag)["event"])
		topic = event["context"]["service"] + ".stdin"
		piece = {"stream": "stdin", "rank": "1", "data": "hi", "eof": True}
		assert client.errnum(topic, piece) != 0, "it reads no job yet"
		tag = watch("guest.output")
		client.rpc(topic, piece)
		data = json.loads(client.rest_of_stream(tag)[1]["event"])["context"]
		assert (data["rank"], data["data"]) == ("1", "hi"), data
	END
'

test_expect_success 'attach --tail shows the last lines, and what follows' '
	id=$(flux submit --wait sh -c "seq 100000; printf end") &&
	prints "$(seq -s " " 99992 100000) end" flux job attach --tail $id &&
	prints "" flux job attach --tail=0 $id &&
	id=$(flux submit sh -c "seq 5; read -r x; seq 6 9") &&
	flux job wait-event -p output -c5 $id data &&
	echo | prints "4 5 6 7 8 9" flux job attach --tail=2 $id
'

test_expect_success 'attach shows events, and what the job waits for' '
	flux job attach -E -X $id 2>err &&
	grep -E "^[0-9.]+s: job.finish \{\"status\":0" err &&
	grep -E "^[0-9.]+s: exec.shell.start" err &&
	occupy -N2 -x &&
	id=$(flux submit true) &&
	background flux job attach --show-status $id 2>status &&
	eventually grep "is waiting for resources" status &&
	cancel_all && { ! wait $!; }
'

test_expect_success 'nobody waits on a stopped queue without a word' '
	flux queue stop &&
	background flux run true 2>run.err && run=$! &&
	background flux submit --cc=1-2 --wait true 2>submit.err &&
	eventually grep "is waiting for its queue to be started" run.err &&
	eventually grep "is waiting for its queue to be started" submit.err &&
	flux queue start && wait $! && wait $run
'

test_expect_success 'nor for a drained node' '
	flux resource drain 1 &&
	background flux run -N2 true 2>run.err &&
	eventually grep "is waiting for a drained node" run.err &&
	flux resource undrain 1 && wait $!
'

test_expect_success 'an eventlog for people has dates, offsets and colour' '
	flux job eventlog -H $id >out &&
	head -n1 out | grep -E "^\[[A-Z][a-z]{2}[0-9]{2} [0-9:]{5}\] submit userid=" &&
	grep -E "^\[ +\+[0-9]+\.[0-9]{6}\] " out &&
	flux job wait-event -L $id clean | grep -F "$(printf "\033[33mclean")"
'

test_expect_success 'info --base gives a jobspec unless it was updated' '
	id=$(flux submit --urgency=0 -t1h true) &&
	flux job info --base $id jobspec | jq -e ".attributes.system.duration == 3600" &&
	flux update $id duration=2h &&
	refuses "has been updated" flux job info --base $id jobspec &&
	refuses "original" flux job info --original $id jobspec &&
	cancel_all
'

cat >watching <<-\END
	flux watch --all && echo "none=$?"
	first=$(flux submit --wait echo a)
	flux submit --wait --quiet sh -c "echo b; exit 3"
	flux submit --quiet --wait-event=start sh -c "echo c; await-file seen"
	flux watch --active | { head -n1 && touch seen && cat; }
	flux watch --all >all; echo "all=$? $(sort all | paste -sd,)"
	flux watch -f failed; echo "failed=$?"
	flux watch -l "$first" | sed "s/$first/ID/"
	flux watch --since=-1h -c1 2>capped
	flux run flux watch --active; echo "inside=$?"
END

test_expect_success 'flux watch shows the jobs chosen, and gives the worst status' '
	prints "none=0 c all=3 a,b,c b failed=3 ID: 0: a c inside=0" \
		flux start sh watching &&
	grep "only 1 of the jobs" capped
'

test_expect_success 'flux watch wants ids or a selection, and draws progress' '
	test_expect_code 1 flux watch &&
	test_expect_code 2 flux watch --all $id &&
	refuses "no such job" flux watch f123 &&
	terminal.py "see:1 of 1 done" see:job/s -- \
		flux watch --progress --jps "$(flux submit true)"
'

test_done
