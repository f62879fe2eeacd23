#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The requests of flux-core clients get the answers that they need'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

test_expect_success 'every response has the role of the owner, refusals too' '
	stock-client.py roles
'

test_expect_success 'run: options draw no warning, and input reaches one task' '
	stock-client.py run
'

test_expect_success 'run: shell.start has the task map' '
	stock-client.py taskmap
'

test_expect_success 'jobs: filters, ids and statistics' '
	stock-client.py jobs
'

test_expect_success 'cancel --all, with and without --dry-run' '
	stock-client.py cancel
'

test_expect_success 'resource list' '
	stock-client.py resources
'

test_expect_success 'kvs: a namespace, a commit and a watch' '
	stock-client.py kvs
'

test_done
