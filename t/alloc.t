#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='flux alloc: a command, a shell, or an instance in the background'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3

test_expect_success 'a command runs in a new instance, with our streams and status' '
	test_expect_code 5 flux alloc -v -N2 sh -c \
		"flux getattr instance-level; flux getattr size; echo bad >&2; exit 5" >out 2>err &&
	prints "1 2" cat out &&
	grep -x bad err &&
	prints "flux 8" field "{name} {ncores}" $(sed -n "s/^jobid: //p" err)
'

test_expect_success 'its arguments are its own' '
	prints "-N/a b/" flux alloc -n1 -- sh -c "printf %s/ \"\$@\"" - -N "a b" &&
	test_expect_code 127 flux alloc -n1 -- -x 2>err &&
	grep -e "-x" err
'

test_expect_success 'brokers that read no input do not hold it up' '
	head -c 20000000 /dev/zero | prints 20000000 timeout 60 flux alloc -N3 wc -c
'

test_expect_success 'instances nest' '
	prints 3 flux alloc -N3 flux alloc -N2 flux alloc -n1 flux run flux getattr instance-level
'

test_expect_success 'with no command, it is a shell on our terminal' '
	test_expect_code 6 terminal.py size:31x99 see:prompt \
		"type:echo level\$(flux getattr instance-level) \$(stty size)" "see:level1 31 99" \
		"type:flux run sh -c \"echo wait\\\$((1+1)); exec sleep 300\"" see:wait2 ctrl:c see:prompt \
		"type:exit 6" -- flux alloc -N2
'

test_expect_success 'a command gets a terminal only if its output goes to one' '
	terminal.py see:/dev/pts -- flux alloc -n1 tty &&
	terminal.py -- sh -c "flux alloc -n1 echo x >out" &&
	prints x cat out
'

test_expect_success 'a shell with no terminal is refused before it is queued' '
	before=$(flux job last) &&
	refuses "not a terminal" flux alloc -n1 </dev/null &&
	prints $before flux job last
'

test_expect_success 'a signal reaches the command' '
	background flux alloc -N2 hold held &&
	eventually has_lines 1 held &&
	kill $! &&
	test_expect_code 143 wait $! &&
	gone held
'

test_expect_success '--bg returns when the instance takes jobs' '
	id=$(flux alloc --bg -N2) &&
	uri=$(flux job eventlog --format=json $id | jq -r ".context.uri // empty") &&
	prints "x x" env FLUX_URI="local:///${uri#*://*/}" flux run -N2 echo x &&
	flux cancel $id &&
	flux job wait-event $id clean
'

test_expect_success 'with a command, it lasts as long as that' '
	id=$(flux alloc --bg -N2 sh -c "echo done; exit 3") &&
	test_expect_code 3 flux job attach $id >out &&
	prints done cat out &&
	prints "" flux alloc --bg --quiet -n1 true &&
	eventually no_jobs
'

test_expect_success '--bg fails, with the reason, if the instance does' '
	test_expect_code 1 flux alloc --bg -N2 --broker-opts=--bogus >out 2>err &&
	test_must_be_empty out &&
	grep "unknown broker option" err &&
	grep "ended before its instance was ready" err
'

test_expect_success 'an interrupted --bg leaves no job behind' '
	background flux alloc --bg -v -n1 --urgency=hold 2>waiting &&
	eventually grep jobid waiting &&
	kill -INT $! &&
	test_expect_code 130 wait $! &&
	no_jobs
'

test_expect_success 'an instance with no program runs until SIGTERM' '
	background flux broker -Sbroker.rc2_none=1 -Slocal-uri="local://$test_scratch/idle" &&
	eventually env FLUX_URI="local://$test_scratch/idle" flux run true &&
	kill $! &&
	wait $!
'

# What workflow tools send

test_expect_success 'Merlin' '
	terminal.py see:prompt "type:flux getattr size" see:2 type:exit -- \
		flux alloc -o pty -N 2 --exclusive --job-name=merlin &&
	flux alloc -o pty -N 2 --exclusive --job-name=merlin flux getattr size >out &&
	grep ^2 out
'

test_expect_success 'ATS' '
	flux alloc -N 2 -n 8 -t 5m --exclusive --conf=resource.rediscover=true \
		--setattr=gpumode=CPX --output=ats.out flux resource info &&
	grep "2 Nodes, 8 Cores" ats.out
'

test_done
