#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='Brokers that find each other in [bootstrap]'
cluster=4
. "$(dirname "$0")/cluster.sh"

# configure HOSTS [LINE]: writes site.toml.
configure() {
	cat >site.toml <<-END
		[bootstrap]
		curve_cert = "$PWD/curve.cert"
		default_port = 8050
		default_bind = "tcp://eth0:%p"
		default_connect = "tcp://%h:%p"
		hosts = [$1]
		${2-}
	END
}

# follow HOST [OPTION...]: starts its broker as $!, with stderr in HOST.err.
follow() {
	host=$1 && shift
	background testcluster exec "$host" flux start -c site.toml "$@" 2>"$host.err"
}

# as_a PATTERN [OPTION...]: the broker of a host named "a" refuses to start.
as_a() {
	pattern=$1 && shift
	refuses "$pattern" flux start -Shostname=a -c site.toml "$@" true
}

test_expect_success 'keygen writes a new private certificate, with metadata' '
	echo old >curve.cert && flux keygen other.cert &&
	flux keygen --name=site --meta=a=b,c=d curve.cert &&
	prints 600 stat -c %a curve.cert &&
	prints 3 grep -Ec "^    (name = .site.|a = .b.|c = .d.)$" curve.cert &&
	! grep -F "$(grep secret-key other.cert)" curve.cert
'

test_expect_success 'a keygen that fails leaves the old one' '
	cp curve.cert before &&
	refuses "cannot hold" flux keygen --name="a\"b" curve.cert &&
	refuses "cannot be a name" flux keygen --meta="a b=c" curve.cert &&
	test_cmp before curve.cert && prints curve.cert ls curve.cert* &&
	refuses "cannot write no/cert: No such" flux keygen no/cert &&
	refuses "not a regular file" flux keygen . && refuses PATH flux keygen
'

test_expect_success 'one host needs no certificate, and none means no bootstrap' '
	prints config flux start -Shostname=a \
		--conf="bootstrap.hosts=[{\"host\":\"a\"}]" flux getattr broker.boot-method &&
	prints single flux start --conf=bootstrap.hosts=[] flux getattr broker.boot-method
'

test_expect_success 'a mistake in the table is refused, with its line' '
	configure "{host=\"b\"}" && as_a "site.toml:6: .*this host, a, is not among b" &&
	configure "{host=\"a\"}" "defualt_port = 1" &&
	as_a "site.toml:7: .*did you mean .default_port" &&
	configure "\"a\"" && as_a "hosts.0.: it must be a table" &&
	configure "{bind=\"x\"}" && as_a "the key host is missing" &&
	configure "{host=1}" && as_a "host: it must be a string" &&
	configure "{host=\"a[\"}" && as_a "not a list of hosts" &&
	configure "{host=\"a\"},{host=\"b\",parent=\"z\"}" &&
	as_a "b: its parent, .z., is not among" &&
	configure "{host=\"a,b\",parent=\"b\"}" && as_a "first host cannot have a parent" &&
	configure "{host=\"a\"},{host=\"b\",parent=\"c\"},{host=\"c\",parent=\"b\"}" &&
	as_a "c: it would be its own ancestor" &&
	configure "{host=\"a,b\"}" &&
	as_a "from 1 to 65535" --conf=bootstrap.default_port=70000 &&
	as_a "true or false" --conf=bootstrap.enable_ipv6=1 &&
	as_a "an array of tables" --conf=bootstrap.hosts=a &&
	sed -i /default_port/d site.toml && as_a "needs a default_port" &&
	sed -i /default_bind/d site.toml && as_a "needs bind or default_bind" &&
	sed -i /curve_cert/d site.toml && as_a "need a curve_cert"
'

test_expect_success 'so is a certificate that is missing, open or damaged' '
	configure "{host=\"a,b\"}" &&
	as_a "curve_cert: cannot open bad" --conf=bootstrap.curve_cert=bad &&
	install -m 640 curve.cert bad &&
	as_a "bad is open to other users" --conf=bootstrap.curve_cert=bad &&
	chmod 600 bad && sed -i /secret-key/d bad &&
	as_a "bad has no secret key" --conf=bootstrap.curve_cert=bad &&
	grep secret-key other.cert >>bad &&
	as_a "no pair" --conf=bootstrap.curve_cert=bad
'

test_expect_success 'a job does not take the hosts of FLUX_CONF_DIR for its own' '
	mkdir conf && configure "{host=\"a\"}" && cp site.toml conf &&
	prints 1 env FLUX_CONF_DIR="$PWD/conf" flux start -Shostname=a \
		flux run flux start flux getattr instance-level
'

test_expect_success CLUSTER 'children wait for their parents, in the tree that they name' '
	configure "{host=\"node[0-3]\"},
		{host=\"node3\", bind=\"tcp://*:9000\", connect=\"tcp://10.77.0.4:9000\"},
		{host=\"node[1-2]\", parent=\"node3\"}" &&
	follow node1 && first=$! && follow node2 && follow node3 &&
	eventually grep "waiting for the parent, node3, at tcp://10.77.0.4:9000" node1.err &&
	eventually grep "waiting for the parent, node0, at tcp://node0:8050" node3.err &&
	prints_sorted "0: 0 node0 1: 2 node1 2: 2 node2 3: 1 node3" \
		flux start -c site.toml flux run -l -N4 \
		sh -c "echo \$(flux getattr tbon.level) \$(hostname)" &&
	wait $first && eventually nothing_left
'

test_expect_success CLUSTER 'rank 0 waits for them, and tbon.topo may shape the tree' '
	configure "{host=\"node[0-2]\"}" "[tbon]" &&
	echo "topo = \"kary:1\"" >>site.toml &&
	{ flux start -c site.toml -o,-v flux getattr tbon.maxlevel >out 2>err & } &&
	leader=$! && eventually grep "phase quorum" err &&
	follow node1 && follow node2 && wait $leader && prints 2 cat out &&
	eventually nothing_left
'

test_expect_success CLUSTER 'a broker that waits can be stopped' '
	rm node1.err && follow node1 && eventually grep waiting node1.err &&
	kill -INT "$(family $! | tail -n 1)" &&
	wait $! && nothing_left
'

test_expect_success CLUSTER 'another certificate does not get in' '
	configure "{host=\"node[0-1]\"}" &&
	{ flux start -c site.toml flux getattr size >out & } && leader=$! &&
	test_expect_code 1 testcluster exec node1 flux start -c site.toml \
		--conf=bootstrap.curve_cert=other.cert 2>err &&
	grep "cannot join the parent, node0, .*curve_cert the same" err &&
	follow node1 && wait $leader && prints 2 cat out && eventually nothing_left
'

test_expect_success CLUSTER 'enable_ipv6 lets brokers meet over IPv6' '
	configure "{host=\"a\", bind=\"tcp://[::1]:%p\", connect=\"tcp://[::1]:%p\"},
		{host=\"b\"}" "enable_ipv6 = true" &&
	follow node0 -Shostname=b &&
	prints "tcp://[::1]:8050" flux start -Shostname=a -c site.toml \
		flux exec -r1 flux getattr tbon.parent-endpoint && eventually nothing_left
'

# The unit's own command, with its specifiers filled in as systemd would.
test_expect_success CLUSTER 'the systemd unit is valid, and its commands work' '
	mkdir "$test_scratch/unit" && cd "$test_scratch/unit" &&
	cp "$SHARNESS_TRASH_DIRECTORY/curve.cert" . &&
	make -s -C "$EFFLUX_BUILD_DIR" install DESTDIR="$PWD/stage" >log &&
	staged=$(find "$PWD/stage" -path "*/bin/flux") &&
	sed "s|/[^ =]*/bin/flux |$staged |" \
		"$(find stage -name flux@.service)" >flux@.service &&
	systemd-analyze verify --man=no "$PWD/flux@.service:flux@root.service" 2>err &&
	! grep flux@ err &&
	configure "{host=\"node[0-1]\"}" &&
	install -D site.toml "${staged%/bin/flux}/etc/flux/system/conf.d/site.toml" &&
	for host in node0 node1; do
		mkdir -p $host/run/flux-root $host/lib/flux-root &&
		sed -e "s|%t|$PWD/$host/run|g; s|%S|$PWD/$host/lib|g; s|%i|root|g" \
			-ne "/^ExecStart=/,/[^\\\\]$/{s/^ExecStart=/exec /;p}" \
			flux@.service >$host/start || return
	done &&
	{ testcluster exec node1 sh node1/start & } && follower=$! &&
	{ sh node0/start & } && leader=$! &&
	uri=local://$PWD/node0/run/flux-root/local &&
	eventually env FLUX_URI="$uri" flux run true &&
	prints_sorted "node0 node1" env FLUX_URI="$uri" flux run -N2 hostname &&
	FLUX_URI=$uri flux config reload &&
	kill $leader && wait $leader && wait $follower
'

test_done
