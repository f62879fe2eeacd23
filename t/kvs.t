#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='The key-value store'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3 -Stbon.topo=kary:1

# watch_key FILE ARG...: starts `flux kvs ARG...` as $watcher, and waits for its
# first line.
watch_key() {
	file=$1 && shift && : >"$file"
	timeout 60 flux kvs "$@" >"$file" 2>watch.err &
	watcher=$!
	eventually test -s "$file"
}

test_expect_success 'what one rank has put, every rank gets at once' '
	for rank in 0 1 2; do
		flux exec -r$rank flux kvs put a.b=$rank a.c=t=wo &&
		prints "$rank $rank $rank" flux exec -n flux kvs get a.b || return
	done &&
	prints "a.b=2 a.c=t=wo" flux kvs get -l a.b a.c &&
	prints "2t=wo" flux kvs get -r a.b a.c
'

test_expect_success 'a value is any bytes, and can be appended to' '
	head -c 300000 /dev/urandom >bytes &&
	flux kvs put -r bin=- <bytes && flux kvs put -rA bin=- <bytes &&
	cat bytes bytes >expected && flux kvs get -r bin | cmp expected - &&
	flux kvs put dash=- empty= &&
	prints - flux kvs get dash empty
'

test_expect_success 'a commit that fails changes nothing' '
	version=$(flux kvs version) &&
	refuses "a: Is a directory" flux kvs put -A new=1 a=2 &&
	refuses "new: No such file" flux kvs get new &&
	prints $((version + 1)) flux kvs put -s new=1
'

test_expect_success 'ls and dir show a directory' '
	flux kvs put d.sub.x=1 d.long=$(seq -s, 50) "d.two=a
b" && flux kvs mkdir d.none && flux kvs link d.sub d.l &&
	prints "l long none sub two" flux kvs ls -1 d &&
	prints "l@       long     none. sub.     two" flux kvs ls -F -w30 d &&
	prints "a.b  d.sub: x" flux kvs ls d.sub a.b &&
	prints "d" flux kvs ls -d d &&
	prints "x" flux kvs ls d.l &&
	flux kvs ls -R d | grep -x d.sub: &&
	cat >expected <<-\END &&
	d.l -> d.sub
	d.long = 1,2,3,4,...
	d.none.
	d.sub.x = 1
	d.two = a...
	END
	flux kvs dir -R -w20 d | test_cmp expected - &&
	prints "a.b a.c" flux kvs dir -d a. &&
	refuses "Not a directory" flux kvs dir a.b &&
	refuses "No such" flux kvs ls nothing
'

test_expect_success 'a listing sends no control character to the terminal' '
	flux kvs put "$(printf "e.a\033b=c\033d")" &&
	prints "a?b" flux kvs ls e && prints "e.a?b = c..." flux kvs dir e
'

test_expect_success 'links are read, followed and written through' '
	prints d.sub flux kvs readlink d.l &&
	flux kvs put d.l.y=2 && prints "1 2" flux kvs get d.l.x d.sub.y &&
	refuses "Not a link" flux kvs readlink d.two &&
	flux kvs link loop loop && refuses "Too many levels" flux kvs get loop
'

test_expect_success 'copy, move and unlink take whole directories' '
	flux kvs copy d c && flux kvs put d.sub.x=changed &&
	prints "1 $(seq -s, 50)" flux kvs get c.sub.x c.long &&
	flux kvs move c c.inner && prints inner flux kvs ls c &&
	flux kvs move c c && prints 1 flux kvs get c.inner.sub.x &&
	refuses "not empty" flux kvs unlink c &&
	refuses "No such" flux kvs unlink a.b nothing &&
	flux kvs unlink -Rf c nothing && flux kvs unlink d.none a.b &&
	refuses "No such" flux kvs get c.inner.sub.x
'

test_expect_success '--at reads an earlier version, and says when it is gone' '
	root=$(flux kvs put -O snap=old) && flux kvs put snap=new &&
	prints old flux kvs get --at="$root" snap &&
	head -c 20M /dev/zero | flux kvs put -r large=- && flux kvs unlink large &&
	refuses "current or recent" flux kvs get --at="$root" snap
'

test_expect_success '--waitcreate waits, on any rank' '
	{ flux exec -n -r2 flux kvs get --waitcreate later.x >got & } &&
	flux exec -r1 flux kvs put later.x=now && wait $! && prints now cat got
'

test_expect_success '--watch shows each write, however it comes' '
	flux kvs put w.x=1 other.x=3 &&
	watch_key all get --watch -c4 w.x && all=$watcher &&
	watch_key uniq get --watch --uniq -c3 w.x &&
	flux kvs put w.x=1 && flux kvs put w.y=0 && flux kvs put w.x=2 &&
	flux kvs copy other w && wait $all && wait $watcher &&
	prints "1 1 2 3" cat all && prints "1 2 3" cat uniq
'

test_expect_success 'a watch ends with an error if its key is lost' '
	watch_key out get -w w.x && flux kvs unlink -R w &&
	test_expect_code 1 wait $watcher && grep "No such" watch.err &&
	flux kvs put log=a && watch_key out get -wA log &&
	flux kvs put -A log=b && flux kvs put log=longer &&
	test_expect_code 1 wait $watcher && grep overwritten watch.err &&
	prints "a b" cat out
'

test_expect_success 'wait returns once the version is reached' '
	version=$(flux kvs version) &&
	{ timeout 60 flux kvs wait $((version + 1)) & } &&
	flux kvs sync && wait $! && prints $((version + 1)) flux kvs version
'

test_expect_success 'an eventlog is appended to, read and waited on' '
	flux kvs eventlog append -t 61.5 ev start &&
	watch_key out eventlog wait-event -v ev end &&
	flux kvs eventlog append -t 62 ev end "{\"x\":" "1}" && wait $watcher &&
	prints "61.500000 start 62.000000 end x=1" cat out &&
	flux kvs eventlog get ev | test_cmp out - &&
	prints "{\"timestamp\":61.5,\"name\":\"start\"}" flux kvs eventlog get -uw -c1 ev &&
	TZ=UTC flux kvs eventlog get -H -Lnever ev | grep -F "[Jan01 00:01] start" &&
	refuses "timeout on event" flux kvs eventlog wait-event -t 0.01 ev never &&
	refuses "not a JSON object" flux kvs eventlog append ev name words &&
	refuses "malformed event" flux kvs eventlog get snap
'

test_expect_success 'namespaces keep their keys apart' '
	flux kvs namespace create n && flux kvs put -N n snap=inner &&
	prints inner env FLUX_KVS_NAMESPACE=n flux kvs get snap &&
	flux kvs link -T n snap far && prints "inner new" flux kvs get far snap &&
	prints n::snap flux kvs readlink far && prints n flux kvs readlink -o far &&
	flux kvs move -D n d d && prints 2 flux kvs get -N n d.sub.y &&
	refuses "No such" flux kvs ls d &&
	flux kvs namespace create --rootref="$(flux kvs getroot -N n)" m &&
	prints inner flux kvs get -N m snap &&
	flux kvs namespace list | grep -E "^n +$(id -u) 0x0+$" &&
	refuses exists flux kvs namespace create n &&
	flux kvs namespace remove n m &&
	refuses "no namespace .n." flux kvs get far &&
	refuses "cannot be removed" flux kvs namespace remove primary
'

test_expect_success 'bad input is refused by name' '
	refuses "write KEY=VALUE" flux kvs put x &&
	refuses "key is empty" flux kvs put =1 &&
	refuses "top directory" flux kvs unlink -R . &&
	refuses "not UTF-8" flux kvs put "$(printf "\351")=1" &&
	refuses "limit is 1024" flux kvs put $(printf %01025d 0)=1 &&
	refuses "malformed tree object" flux kvs put -t x=y &&
	refuses "limit is 32 MiB" flux kvs put -r x=- </dev/zero
'

test_expect_success 'the protocol is that of Flux' '
	flux exec -n -r2 kvs-check.py
'

test_expect_success 'a full KVS refuses more, until some is removed' '
	start_instance -Skvs.limit=1M &&
	head -c 600k /dev/zero | flux kvs put -r a=- &&
	refuses "full.*kvs.limit" flux kvs copy a b &&
	flux kvs move a b && flux kvs unlink b && flux kvs put c=1
'

test_expect_success 'with a statedir, what was acknowledged survives a kill' '
	start_instance -Sstatedir=state && kvs-check.py &&
	flux kvs put gone.x=1 kept=a && flux kvs put -A kept=b &&
	flux kvs put -r bin=- <bytes && flux kvs link w l &&
	flux kvs mkdir none && flux kvs unlink -R gone &&
	record() {
		flux kvs dir -R && flux kvs version && flux kvs get -r bin w.log
	} &&
	record >before &&
	kill -KILL "$(flux getattr broker.pid)" && { await_instance || :; } &&
	start_instance -Sstatedir=state && record >after && cmp before after
'

test_expect_success 'a commit that cannot be stored fails, and nobody sees it' '
	cat >script <<-\END &&
	flux kvs put a=1
	! head -c 8M /dev/zero | flux kvs put -r a=2 big=- 2>err
	flux kvs put b=3
	flux kvs dir >seen
	END
	prlimit --fsize=4000000 env --ignore-signal=XFSZ \
		flux start -Sstatedir=small sh -e script &&
	grep "cannot store the commit" err && prints "a = 1 b = 3" cat seen &&
	prints "a = 1 b = 3" flux start -Sstatedir=small flux kvs dir
'

test_done
