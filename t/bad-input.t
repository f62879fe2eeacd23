#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Bad input hurts only its sender'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

test_expect_success 'a malformed frame costs only its own connection' '
	wire-check.py frames &&
	prints "x x" flux run -N2 echo x
'

test_expect_success 'a malformed payload gets an error' '
	wire-check.py payloads
'

test_expect_success 'an invalid jobspec is refused, naming the part' '
	wire-check.py jobspecs
'

test_expect_success 'every topic answers when any field is wrong or missing' '
	flux start -s2 -Slog-stderr-level=0 sh -ec "
		walk-topics.py public
		flux queue enable --all && flux queue start --all && flux cancel --all
		flux run echo alive >alive" >/dev/null &&
	prints alive cat alive
'

test_expect_success 'messages that are never finished take bounded memory' '
	strain.py unfinished &&
	flux dmesg | grep "dropped a client: it stopped in the middle"
'

test_expect_success 'many large messages at once take turns, and all arrive' '
	strain.py crowd
'

test_expect_success 'a client that does not read holds up nobody else' '
	wire-check.py deaf
'

test_expect_success 'its requests wait until it does' '
	strain.py unread_responses
'

test_expect_success 'subscribers that do not read are dropped, and no others' '
	strain.py unread_events
'

test_expect_success 'so are those that do not read a stream' '
	strain.py unread_streams
'

test_expect_success 'requests that wait for an answer are bounded' '
	strain.py unanswered
'

test_expect_success 'a request over a limit is refused, naming it' '
	strain.py limits
'

test_expect_success 'so is a command' '
	refuses "limit is 16777216" flux run -n 16777217 true &&
	test_must_fail flux run -N2 --tasks-per-node=16777216 true 2>err &&
	grep "limit is 16777216" err &&
	refuses "limit is 1048576" flux submit --cc=0-1048576 true &&
	refuses "too large" flux exec -r 0-2147483647 true &&
	refuses "too many hosts" flux hostlist -e "n[0-1048576]" &&
	refuses "deep" flux run --requires="$(printf "(%.0s" $(seq 101))a" true &&
	printf "%1000000s" "" | tr " " "[" >brackets &&
	refuses "too deep" flux job submit brackets &&
	cp brackets brackets.json && sed "s/^/a=/" brackets >brackets.toml &&
	refuses "depth|deep" flux start -c brackets.json true &&
	refuses "depth|deep" flux start -c brackets.toml true
'

test_expect_success 'clients cannot take the descriptors that jobs need' '
	flux start sh -c "prlimit --pid \$(flux getattr broker.pid) --nofile=256 &&
		strain.py descriptors"
'

test_done
