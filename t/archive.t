#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Archives of files in the KVS'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 -Skvs.limit=100M

# describe DIR: all that an archive should keep of what is in it.
describe() {
	(cd "$1" &&
		find . -mindepth 1 -printf '%p %y %m %T@ %l\0' | sort -z &&
		find . -type f -exec cksum {} + | sort)
}

test_expect_success 'another rank gets the bytes, modes, times, links and names' '
	long=$(printf %0200d 0) &&
	mkdir -p tree/empty tree/closed tree/$long/$long &&
	head -c 3000000 /dev/urandom >tree/big &&
	for name in "$(printf "caf\351")" "é x" "$(printf "a\nb")" -v closed/in \
		"$long/$long/$(printf "\377")"; do
		echo "$name" >"tree/$name" || return
	done &&
	: >tree/none && chmod 757 tree/none && touch -d @1000.5 tree/none &&
	ln -s big tree/link && ln -s "/$long/$(printf "\351")" tree/dangling &&
	chmod 500 tree/closed &&
	test_when_finished "chmod 700 tree/closed out/closed" &&
	flux archive create -C tree . && mkdir out &&
	flux exec -r1 flux archive extract -C out &&
	describe tree >expected && describe out >actual && cmp expected actual
'

test_expect_success 'list and extract take a pattern' '
	prints "f 0644  3000000 big" flux archive list -l "b*" &&
	prints "d 0500        0 closed" flux archive list -l closed &&
	prints_sorted "closed closed/in" flux archive extract -t "./clo*" &&
	prints "a?b" flux archive list "a*" &&
	mkdir some && flux archive extract -v -C some "*/in" 2>err &&
	prints closed/in cat err && prints closed ls some &&
	flux archive list nothing 2>err && grep "no file matches nothing" err
'

test_expect_success 'nothing is replaced without --overwrite' '
	refuses "exists.*--overwrite" flux archive create tree &&
	echo mine >out/big &&
	refuses "big exists" flux archive extract -C out big &&
	prints mine cat out/big &&
	flux archive extract --overwrite -C out big && cmp tree/big out/big &&
	flux archive create --overwrite tree/none &&
	prints tree/none flux archive list &&
	flux kvs ls -1 archive.main_blobs >parts && has_lines 1 parts
'

test_expect_success 'appends at the same time all arrive, and the last copy wins' '
	mkdir many again && seq 12 | (cd many && xargs touch) &&
	seq 12 | xargs -P12 -n1 flux archive create -n v1.0 --append -C many &&
	echo new >many/1 && flux archive create -n v1.0 --append -C many 1 &&
	flux archive create -n v1 many &&
	flux archive extract -n v1.0 -C again && diff -r many again
'

test_expect_success 'a create that fails leaves things as they were' '
	flux kvs dir -Rd archive >before && mkfifo pipe &&
	refuses "cannot read missing: No such" \
		flux archive create --overwrite tree/big missing &&
	refuses "pipe: it is not a file" flux archive create --append tree/big pipe &&
	refuses "use --directory" flux archive create --append tree/../tree/big &&
	refuses "cannot enter" flux archive create --append -C missing x &&
	head -c 101M /dev/zero >huge &&
	refuses "full.*kvs.limit" flux archive create --append huge &&
	flux kvs dir -Rd archive | test_cmp before -
'

test_expect_success 'a file may be larger than a message, and holes take no room' '
	truncate -s 70M huge && truncate -s 300M holes && echo end >>holes &&
	truncate -s 400M holes &&
	flux archive create -n large --chunksize=1.5M huge holes && mkdir large &&
	flux exec -r1 flux archive extract -n large -C large &&
	cmp huge large/huge && cmp holes large/holes &&
	test "$(du -k large/holes | cut -f1)" -lt 10000 &&
	flux archive remove -n large && rm -r huge holes large
'

test_expect_success 'extraction stays inside its folder' '
	mkdir -p outside first second/door jail && echo x >second/door/x &&
	ln -s "$PWD/outside" first/door &&
	flux archive create -n trap -C first door &&
	flux archive create -n trap --append -C second door/x &&
	refuses "cannot extract door/x" flux archive extract -n trap -C jail &&
	for name in "$PWD/outside/x" ../outside/x; do
		tar -cP -C second/door --transform "s|.*|$name|" x |
			flux kvs put -r archive.made_blobs.p.0=- &&
		flux kvs put archive.made="{\"part\":\"p\",\"chunks\":1}" &&
		refuses "cannot extract" flux archive extract -n made -C jail || return
	done &&
	prints "" ls -A outside &&
	flux archive create -n absolute "$PWD/many/1" &&
	prints "${PWD#/}/many/1" flux archive list -n absolute
'

test_expect_success 'extract can wait for an archive, and remove ends it' '
	refuses "not created in time" flux archive extract -n late --waitcreate=0.01 &&
	{ flux archive extract -n late --waitcreate -t >names & } &&
	flux archive create -n late many/1 && wait $! && prints many/1 cat names &&
	flux archive remove -n late && flux archive remove -f -n late &&
	refuses "no archive .late." flux archive remove -n late &&
	refuses "no archive .late." flux archive list -n late
'

test_expect_success 'the primary namespace is used unless asked otherwise' '
	flux kvs namespace create n &&
	prints tree/none env FLUX_KVS_NAMESPACE=n flux archive list &&
	refuses "no archive" env FLUX_KVS_NAMESPACE=n flux archive list --no-force-primary
'

test_done
