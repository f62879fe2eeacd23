#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Nobody else gets in'
# Unknown keys are in unit/test_transport.c and bootstrap.t; PMIx is in pmix.t.
. "$(dirname "$0")/lib.sh"
rerun_inside -s3 -Stbon.topo=kary:1

test_expect_success ROOT 'another user is refused, even at an open socket' '
	flux start -Slocal-uri="local://$test_scratch/open" sh -c "
		chmod 777 \"$test_scratch/open\" && wire-check.py stranger"
'

test_expect_success 'the broker, not the client, says who sent a request' '
	wire-check.py identity &&
	flux exec -r2 wire-check.py identity
'

test_expect_success 'no client can use a topic that is for modules' '
	walk-topics.py internal &&
	flux exec -r2 walk-topics.py internal
'

test_expect_success 'nor publish their events' '
	flux exec -r0,2 wire-check.py false_news &&
	prints "x x x" flux run -N3 echo x &&
	prints 0-2 flux resource list -s up -no {ranks}
'

test_expect_success 'nor pass for another sender' '
	wire-check.py impostor
'

test_expect_success 'the folder of the sockets is private' '
	prints 700 stat -c %a "$(flux getattr rundir)"
'

# exposed OPTION...: with no umask, lists what an instance leaves open to others.
exposed() {
	(umask 0 && flux start -s2 -Srundir=open/run -Slog-filename=open/log "$@" \
		sh -ec 'flux keygen open/key
			flux run seq 100000 >/dev/null
			flux kvs put a=1
			flux run find open/ -mindepth 1 ! -type s -perm /077')
}

test_expect_success 'keys, state, output and logs are private whatever the umask' '
	mkdir -m 777 open &&
	prints "" exposed -Sstatedir=open/state &&
	test -s open/key && test -s open/log && ls open/state/output-*
'

test_expect_success 'also in folders that are not' '
	rm -r open && mkdir -m 777 open open/state open/run &&
	prints_sorted "open/run open/state" exposed -Sstatedir=open/state &&
	rm -r open/state open/key &&
	prints open/run exposed
'

test_done
