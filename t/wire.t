#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='RFC 3 messages, and RFC 6 requests, streams and events'
. "$(dirname "$0")/lib.sh"
rerun_inside -s4 -Stbon.topo=kary:2

test_expect_success 'a request gets from any rank to any other' '
	wire-check.py routes
'

test_expect_success 'an upstream request goes to the parent' '
	wire-check.py upstream
'

test_expect_success 'payloads on both sides of each length encoding survive' '
	wire-check.py sizes
'

test_expect_success 'responses carry the matchtags of their requests' '
	wire-check.py pipelined
'

test_expect_success 'a message may arrive a byte at a time' '
	wire-check.py split
'

test_expect_success 'a request that wants no response gets none' '
	wire-check.py noresponse
'

test_expect_success 'an unknown topic gets ENOSYS' '
	wire-check.py fails ENOSYS no.such &&
	wire-check.py fails ENOSYS attr.no-such 3 &&
	flux exec -r3 wire-check.py fails ENOSYS no.such
'

test_expect_success 'an unknown rank gets EHOSTUNREACH' '
	wire-check.py fails EHOSTUNREACH broker.ping 4 &&
	flux exec -r3 wire-check.py fails EHOSTUNREACH broker.ping 4000000000
'

test_expect_success 'a stream must be asked for as one' '
	wire-check.py fails EPROTO job-info.eventlog-watch
'

test_expect_success 'a submitted job streams its eventlog, then ENODATA' '
	wire-check.py stream
'

test_expect_success 'each job has its own environment, in the bulk or not' '
	wire-check.py environments
'

test_expect_success 'cancelling one stream leaves another' '
	wire-check.py cancel
'

test_expect_success 'a client may go in the middle of a stream' '
	wire-check.py disconnect
'

test_expect_success 'events reach subscribers on every rank, in one order' '
	wire-check.py events
'

test_expect_success 'unsubscribing stops them' '
	wire-check.py unsubscribe
'

test_done
