#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Configuration: its files, its errors, and changing it'
. "$(dirname "$0")/lib.sh"

test_expect_success 'with no configuration, it is empty' '
	prints "{}" flux start "flux config reload && flux config get"
'

test_expect_success 'every kind of TOML value is read, on every rank' '
	cat >site.toml <<-END &&
		[mine]
		a = "é" # a comment
		b = [1, 2.5, true]
		c = 1979-05-27T07:32:00Z
		[[mine.d]]
		e.f = 0x10
	END
	cat >expected <<-END &&
		{"mine":{"a":"é","b":[1,2.5,true],"c":{"iso-8601-ts":"1979-05-27T07:32:00Z"},"d":[{"e":{"f":16}}]}}
	END
	flux start -s4 -Stbon.topo=kary:1 -c site.toml flux exec flux config get >out &&
	has_lines 4 out &&
	uniq out | test_cmp expected -
'

test_expect_success 'a byte order mark and CRLF change nothing' '
	{ printf "\357\273\277" && sed "s/\$/\r/" site.toml; } >saved.toml &&
	{ printf "\357\273\277" && jq . expected | sed "s/\$/\r/"; } >saved.json &&
	flux config get -c saved.toml | test_cmp expected - &&
	flux config get -c saved.json | test_cmp expected -
'

test_expect_success 'the files of a folder are merged in order' '
	mkdir conf.d &&
	printf "[t]\na = 1\nb = [1]\n" >conf.d/1.toml &&
	printf "[t]\nb = [2]\nc = 3\n" >conf.d/2.toml &&
	echo junk | tee conf.d/3.toml.old >conf.d/.4.toml &&
	prints "{\"a\":1,\"b\":[2],\"c\":3}" flux start -c conf.d flux config get t
'

test_expect_success 'FLUX_CONF_DIR is the default of --config-path' '
	prints 1 env FLUX_CONF_DIR=conf.d flux start flux config get t.a &&
	prints none env FLUX_CONF_DIR=conf.d flux start -o,-c,site.toml \
		flux config get -d none t.a
'

test_expect_success 'a child leaves out the queues and nodes that it inherits with it' '
	mkdir parent own && cat >parent/site.toml <<-\END &&
		t.a = 1
		queues.debug.policy.limits.duration = "1h"
		resource.exclude = "0"
	END
	echo "[queues.own]" >own/site.toml &&
	cat >inherits <<-\END &&
		flux queue start --quiet --all
		set -- -q debug -t5m -n1
		flux alloc "$@" flux alloc -n1 flux run flux config get t.a
		flux alloc "$@" sh -c "flux config reload && flux run echo reloaded"
		flux run "$@" flux start --conf=queues.added={} flux queue list -no {queue}
		FLUX_CONF_DIR=own flux alloc "$@" flux queue list -no {queue}
	END
	FLUX_CONF_DIR=$PWD/parent flux start -s2 sh -e inherits >out &&
	prints "1 reloaded added own" xargs <out
'

test_expect_success '--conf takes each form, in order, after the path' '
	mkdir -p xdg/flux/config &&
	echo "t.f = 6" >xdg/flux/config/named.toml &&
	echo "t.g = 7" >more.toml &&
	echo "{\"t\": {\"h\": 8}}" >more.json &&
	XDG_CONFIG_HOME=$PWD/xdg flux start --conf t.a=0 --conf t.a=a,b \
		--conf "t.b=\"1\"" -c conf.d --conf "{\"t\":{\"d\":4}}" \
		--conf "$(printf "[t]\ne = 5")" --conf named --conf more.toml \
		--conf more.json flux config get t >out &&
	prints "[\"a,b\",\"1\",3,4,5,6,7,8]" jq -c "[.[]]" out
'

test_expect_success 'a syntax error gives its file, line and key, once' '
	printf "[t]\na = 1\nb = oops\n" >bad.toml &&
	refuses "bad.toml:3: b = oops: " flux start -s3 -c bad.toml true &&
	printf "[t]\na = 1\na = 2\n" >bad.toml &&
	refuses "bad.toml:3: a = 2: .*redefine" flux start --conf bad.toml true &&
	printf "\n\nlimit = inf\n" >bad.toml &&
	refuses "bad.toml:3: limit = inf: .*finite" flux start -c bad.toml true &&
	printf "{\n\"a\": nope\n}\n" >bad.json &&
	refuses "bad.json:2: \"a\": nope: " flux start -c bad.json true
'

test_expect_success 'what cannot be a configuration is named' '
	refuses "missing.toml: No such file" flux start -s2 -c missing.toml true &&
	refuses "missing: No such file" flux start --conf missing true &&
	refuses "empty part" flux start --conf a..b=1 true &&
	refuses "empty" flux start --conf "" true &&
	iconv -f UTF-8 -t UTF-16 site.toml >wide.toml &&
	refuses "wide.toml.*UTF-16" flux start -c wide.toml true &&
	refuses "too large" flux start -c /dev/zero true
'

test_expect_success 'a bad value gives the place where it was last set' '
	printf "[tbon]\ntopo = \"kary:1\"\n" >conf.d/5.toml &&
	printf "\n[tbon]\n\ntopo = \"star\"\n" >conf.d/6.toml &&
	refuses "conf.d/6.toml:4: tbon.topo: .star." flux start -c conf.d true &&
	rm conf.d/6.toml &&
	refuses " --conf: tbon.topo: " flux start -c conf.d --conf tbon.topo=x true &&
	printf "{\"a\": [\"}\", {}],\n\"tbon\": {\n\"topo\": 2}}" >bad.json &&
	refuses "bad.json:3: tbon.topo: " flux start -c bad.json true
'

test_expect_success '[tbon] shapes the tree, unless an attribute does' '
	prints 2 flux start -s3 -c conf.d flux getattr tbon.maxlevel &&
	prints 1 flux start -s3 -c conf.d -Stbon.topo=kary:2 flux getattr tbon.maxlevel
'

test_expect_success 'a mistyped or idle table draws a warning, and no other does' '
	printf "[mine]\n[resources]\n[ingest]\n[tbon]\ntpoo = 1\n" >typo.toml &&
	flux start -s2 -c typo.toml true 2>err &&
	grep "typo.toml:2: resources: unknown table: did you mean .resource." err &&
	grep "typo.toml:3: ingest: .*no effect" err &&
	grep "typo.toml:5: tbon.tpoo: unknown key: did you mean .topo." err &&
	has_lines 3 err
'

test_expect_success 'a table that would be silently wrong is refused' '
	refuses "bootstrap.hosts: it must be an array" flux start --conf bootstrap.hosts=a true &&
	refuses "queues: it must be a table" flux start --conf queues=1 true
'

test_expect_success 'get checks types, and has a default' '
	printf "n = 3\nwait = \"1.5m\"\non = false\n" >types.toml &&
	get() { flux config get -c types.toml "$@"; } &&
	prints 3 get -t integer n &&
	prints false get -t boolean on &&
	prints 1.5m get -t fsd wait &&
	prints 90 get -t fsd-integer wait &&
	prints 90.000000 get -t fsd-real wait &&
	prints 7 get -d 7 absent &&
	refuses "n does not have the type real" flux config get -c types.toml -t real n &&
	refuses "absent is not set" flux config get -c types.toml absent &&
	test_expect_code 1 get -q absent 2>err &&
	test_must_be_empty err
'

test_expect_success 'set and unset reach every rank before they return' '
	start_instance -s4 -Stbon.topo=kary:1 -c types.toml &&
	flux config set n -4 &&
	prints "-4 -4 -4 -4" flux exec flux config get n &&
	flux config set -t array t.list "[1]" &&
	flux config set -t real t.real 2 &&
	flux config set on true &&
	flux config unset n &&
	flux config unset no.such.key &&
	flux exec -r3 flux config get >out &&
	prints "[null,true,[1]]" jq -c "[.n, .on, .t.list]" out &&
	prints 2.0 flux config get -t real t.real &&
	refuses "give --type" flux config set new 1 &&
	refuses "not a duration" flux config set -t fsd wait soon &&
	refuses "type boolean" flux config set on maybe &&
	refuses "only be changed on rank 0" flux exec -q -r1 flux config unset on
'

test_expect_success 'load replaces it all, from a path or from standard input' '
	start_instance -s2 -c types.toml &&
	flux config load more.toml &&
	prints "{\"t\":{\"g\":7}}" flux exec -r1 flux config get &&
	flux config load <more.json &&
	prints "{\"t\":{\"h\":8}}" flux config get &&
	echo "[queue]" | flux config load 2>err &&
	grep "stdin:1: queue: unknown table: did you mean .queues." err
'

test_expect_success 'a reload is taken whole, or refused whole' '
	echo "v = 1" >live.toml &&
	start_instance -s2 -c live.toml &&
	echo "v = 2" >live.toml &&
	flux config reload &&
	prints "2 2" flux exec flux config get v &&
	printf "v = 3\nv = 4\n" >live.toml &&
	refuses "live.toml:2: " flux config reload &&
	printf "v = 3\npolicy = 4\n" >live.toml &&
	refuses "live.toml:2: policy: " flux config reload &&
	flux exec -r1 flux config reload --follower-noop &&
	prints "2 2" flux exec flux config get v
'

test_expect_success 'when a module refuses a change, the others undo their part' '
	printf "[queues.old]\n[policy.jobspec.defaults.system]\nqueue = \"old\"\n" >live.toml &&
	start_instance -s2 -c live.toml &&
	flux queue start --all &&
	flux config get >before &&
	printf "[queues.new]\n[resource]\nexcludes = \"0\"\n" >live.toml &&
	refuses "live.toml:3: resource.excludes: .*did you mean .exclude." \
		flux config reload &&
	flux exec -r1 flux config get | test_cmp before - &&
	refuses new flux run -q new true &&
	flux run true
'

test_expect_success 'builtin names the parts of this flux' '
	test -x "$(flux config builtin shell_path)" &&
	test -f "$(flux config builtin confdir)/shell/initrc.lua" &&
	refuses "no built-in value .rc1_path" flux config builtin rc1_path
'

test_done
