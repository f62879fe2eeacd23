#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='Starting an instance over ssh'
cluster='8 --ssh'
. "$(dirname "$0")/cluster.sh"

# An ssh that notes "FROM TO" and all its arguments, and never calls node7.
mkdir bin && cat >bin/ssh <<END && chmod +x bin/ssh
#!/bin/sh
for word; do host=\$last last=\$word; done
echo "\$(hostname)>\$host" >>"$PWD/calls"
printf '%s\n' "\$*" >>"$PWD/arguments"
test "\$host" != node7 || exec "$test_source/lib/hold" "$PWD/stuck"
exec /usr/bin/ssh "\$@"
END
spy=$PWD/bin/ssh

# Each line of `flux exec -l` or `flux run -l`, without its label, by rank.
by_rank() {
	"$@" >labelled && sort -n labelled | cut -d' ' -f2- | paste -sd' '
}

no_ssh() {
	! pgrep -a -r D,R,S,T -f '^(/usr/bin/)?ssh |^sshd: root' >&4
}

all_gone() {
	nothing_left && no_ssh && test -z "$(ls tmp)"
}

mkdir tmp && export TMPDIR="$PWD/tmp"

# start_stuck: a launch that waits for node7, when all the others are up.
start_stuck() {
	rm -f stuck
	background flux start --hostfile "$hostfile" --ssh "$spy" -x TMPDIR \
		-Stbon.topo=kary:3 --debug-daemons touch ran 2>err
	launcher=$!
	eventually grep -q "(7 of 8)" err && eventually has_lines 1 stuck
}

test_expect_success 'bad options are refused' '
	printf "node0\nnode1 slots=two\n" >bad &&
	refuses "bad:2: slots must be a number" flux start --hostfile=bad true &&
	refuses "cannot open none" flux start --hostfile=none true &&
	refuses "hosts: .-v. is not a host name" flux start --hosts=a,-v true &&
	refuses "either --hostfile or --hosts" \
		flux start --hosts=a --hostfile=bad true &&
	refuses "either --hosts or --test-size" flux start --hosts=a -s2 true &&
	refuses "ssh needs --hostfile or --hosts" flux start --ssh=rsh true &&
	refuses "more than zero" flux start --hosts=a --launch-timeout=0 true &&
	refuses "must be NAME or NAME=VALUE" flux start --hosts=a -x =1 true &&
	refuses "must be a program" flux start --hosts=a --ssh="a; b" true &&
	refuses "not a terminal" flux start --hosts=localhost </dev/null
'

test_expect_success 'this host alone needs no ssh' '
	prints 1 flux start --hosts=localhost --ssh=false flux getattr size &&
	refuses "unknown broker option" flux start --hosts=localhost -o,-Z true &&
	refuses "none.toml" flux start --hosts=localhost -c none.toml true &&
	test_expect_code 127 flux start --hosts=localhost no-such-program
'

test_expect_success CLUSTER 'ranks follow the list, and a host has one broker' '
	sed -i "s/^node\*/&,10.77.*/" /etc/ssh/ssh_known_hosts &&
	printf "\357\273\277node0 slots=2\r\n# two\r\n10.77.0.4:2\r\nnode[2,1]\r\nnode2" >hosts &&
	same "$(by_rank flux start --hostfile=hosts -x TMPDIR flux run -l -N4 hostname)" \
		"node0 node3 node2 node1" &&
	eventually all_gone
'

test_expect_success CLUSTER 'a host under two names draws a warning' '
	flux start --hosts=node0,node1,10.77.0.2 true 2>err && has_lines 1 err &&
	grep "node1 and 10.77.0.2 are one host, so its cores are offered twice" err
'

test_expect_success CLUSTER 'the command has our input, and gives its status' '
	echo hello | test_expect_code 7 flux start --hosts=node0,node1 \
		sh -c "flux run -N1 --requires=rank:1 cat; exit 7" >out 2>err &&
	prints hello cat out && test_must_be_empty err
'

test_expect_success CLUSTER 'a shell has the terminal, and Ctrl-C is its own' '
	test_expect_code 3 terminal.py "see:prompt> " \
		"type:sh -c \"echo st\"\"arted; exec sleep 300\"" see:started \
		ctrl:c "see:prompt> " "type:flux run -N2 hostname" see:node1 \
		"see:prompt> " "type:exit 3" -- flux start --hosts=node0,node1
'

test_expect_success CLUSTER 'each broker starts its own children' '
	flux start --hosts="node[0-4]" --ssh="\"$spy\" -q" --conf=tbon.topo=kary:2 \
		true &&
	prints_sorted "node0>node1 node0>node2 node1>node3 node1>node4" cat calls
'

test_expect_success CLUSTER '--no-tree-spawn runs every ssh here, for the same tree' '
	rm calls &&
	same "$(by_rank env FLUX_SSH="$spy" flux start --hosts="node[0-3]" \
		--no-tree-spawn -Stbon.topo=kary:2 \
		flux exec -l flux getattr tbon.level)" "0 1 1 2" &&
	prints_sorted "node0>node1 node0>node2 node0>node3" cat calls
'

test_expect_success CLUSTER 'brokers let go of ssh, and -x reaches their environment' '
	start_instance --hosts="node[0-2]" -Stbon.topo=kary:1 \
		-x LD_LIBRARY_PATH="/no where" &&
	eventually no_ssh &&
	prints_sorted "node0 node1 node2" flux run -N3 hostname &&
	tr "\0" "\n" <"/proc/$(broker_pid 2)/environ" >environ &&
	grep -x "LD_LIBRARY_PATH=/no where" environ &&
	stop_instance
'

# From a folder, and with a wrapper, whose names mean much to every shell.
odd='a b;$c `d` "e" '\''f\g!h*(é'
value=$(printf '%s\n\377' "$odd")
mkdir "$odd" && cat >"$odd/wrap" <<'END' && chmod +x "$odd/wrap"
#!/bin/sh
exec "$@"
END
cat >show <<'END'
tr '\0' '\n' <"/proc/$(flux getattr broker.pid)/cmdline" | grep -c ONE
readlink "/proc/$(flux getattr broker.pid)/cwd"
END

for shell in dash bash tcsh fish; do
	test_expect_success CLUSTER "values and paths stay text under $shell" '
		test_when_finished "sed -i \"/^root:/s|[^:]*\$|/bin/bash|\" /etc/passwd" &&
		sed -i "/^root:/s|[^:]*\$|$(command -v $shell)|" /etc/passwd &&
		rm -f arguments && (
			cd "$odd" &&
			TWO=$value flux start --hosts=node0,node1 --ssh="$spy" \
				--wrap="$PWD/wrap" -x "ONE=$value" -x TWO -S"mine=$odd" \
				flux exec -r1 sh -c "flux getattr mine; sh ../show" >../out
		) &&
		printf "%s\n" "$odd" 0 "$PWD/$odd" >expected && test_cmp expected out &&
		! grep -F "a b" arguments
	'
done

test_expect_success CLUSTER '-x sets any bytes, on every broker' '
	cat >prolog <<-\END && chmod +x prolog &&
		#!/bin/sh
		printf "%s|%s" "$ONE" "$TWO" >"seen.$(hostname)"
	END
	cat >site.toml <<-END &&
		[job-manager.prolog]
		command = ["$PWD/prolog"]
		per-rank = true
	END
	TWO=$value flux start --hosts="node[0-2]" -Stbon.topo=kary:1 -c site.toml \
		-x "ONE=$value" -x TWO -x UNSET flux run -N3 true 2>err &&
	printf "%s|%s" "$value" "$value" >expected &&
	test_cmp expected seen.node0 && test_cmp expected seen.node2 &&
	grep "UNSET is not set" err
'

test_expect_success CLUSTER 'what a login script prints does no harm' '
	test_when_finished "rm /run/testcluster/home/root/.bashrc" &&
	echo "printf Welcome; echo Mail >&2" >/run/testcluster/home/root/.bashrc &&
	prints 2 flux start --hosts=node0,node1 flux getattr size 2>err &&
	test_must_be_empty err
'

test_expect_success CLUSTER '--debug-daemons shows each check-in as it comes' '
	start_stuck &&
	grep "node6 checked in as rank 6, pid [0-9]" err
'

test_expect_success CLUSTER 'SIGKILL of the launcher during a launch leaves nothing' '
	kill -KILL $launcher && eventually all_gone && eventually gone stuck &&
	test ! -e ran
'

test_expect_success CLUSTER 'a terminal shows progress, and Ctrl-C leaves nothing' '
	rm stuck &&
	TERM=xterm test_expect_code 130 terminal.py \
		"see:3 of 4 hosts are up, waiting for node7" ctrl:c -- \
		flux start --hosts="node[0-2,7]" --ssh="$spy" -x TMPDIR true >out &&
	! grep flux- out && nothing_left && eventually all_gone
'

test_expect_success CLUSTER 'SIGKILL of the launcher ends a running instance' '
	start_instance --hosts="node[0-3]" -Stbon.topo=kary:2 -x TMPDIR &&
	flux submit -N4 hold tasks && eventually has_lines 4 tasks &&
	kill -KILL $instance && test_expect_code 137 await_instance &&
	eventually all_gone && gone tasks && gone program
'

test_expect_success CLUSTER 'brokers exit when rank 0 is killed' '
	start_instance --hosts="node[0-3]" -Stbon.topo=kary:2 --rundir=run &&
	kill -KILL "$(broker_pid 0)" && test_expect_code 137 await_instance &&
	grep "lost the broker on node0: .*killed by signal 9" instance.err &&
	eventually nothing_left
'

test_expect_success CLUSTER 'every unknown host is named, in the words of ssh' '
	test_expect_code 1 flux start --hosts=node0,node1,nowhere,never -x TMPDIR \
		-Stbon.topo=kary:2 touch ran 2>err &&
	grep "on nowhere: ssh: Could not resolve hostname nowhere" err &&
	grep "on never, from node1: ssh: Could not resolve hostname never" err &&
	has_lines 2 err && test ! -e ran && eventually all_gone
'

test_expect_success CLUSTER 'so is a host that is down, before the timeout' '
	testcluster cut node6 && test_when_finished "testcluster heal node6" &&
	refuses "on node6: ssh: connect to host node6 port 22: " \
		flux start --hosts=node0,node6 --launch-timeout=4s true &&
	eventually all_gone
'

test_expect_success CLUSTER 'and one that lacks flux, or where a broker cannot start' '
	testcluster exec node5 mount -t tmpfs none "$EFFLUX_BUILD_DIR/src/broker" &&
	refuses "on node5: .*/flux-broker: not found" \
		flux start --hosts=node0,node5 true &&
	refuses "on node1: flux-broker: .*/no/tmp" \
		flux start --hosts=node0,node1 -x TMPDIR=/no/tmp --wrap=sh,-c,"test \$(hostname) = node1 || unset TMPDIR; exec \"\$0\" \"\$@\"" true &&
	refuses "on node1: cannot run no-ssh: No such file" \
		flux start --hosts=node0,node1 --ssh=no-ssh true &&
	eventually all_gone
'

test_expect_success CLUSTER 'and one that never answers' '
	rm -f stuck &&
	refuses "no answer from node7 within 2s" \
		flux start --hosts=node0,node7 --ssh="$spy" --launch-timeout=2s true &&
	eventually all_gone && gone stuck
'

test_expect_success CLUSTER 'and one that only ssh can reach' '
	testcluster exec node4 ip rule add pref 1 sport 22 lookup main &&
	testcluster exec node4 ip rule add pref 2 ipproto tcp prohibit &&
	refuses "broker on node4 did not reach its parent within 6s" \
		flux start --hosts=node0,node4 --launch-timeout=6s true &&
	eventually all_gone
'

test_expect_success CLUSTER 'from outside the list, the command still runs here' '
	echo hello | test_expect_code 7 flux start --hosts=node2,node1 -x TMPDIR \
		"hostname; flux run -N2 hostname </dev/null | sort; cat; exit 7" >out 2>err &&
	prints "node0 node1 node2 hello" cat out && test_must_be_empty err &&
	eventually all_gone
'

test_expect_success CLUSTER 'and SIGKILL of that launcher leaves nothing either' '
	rm -f tasks program &&
	background flux start --hosts=node2,node1 -x TMPDIR \
		"flux submit -N2 hold tasks; exec hold program" &&
	launcher=$! && eventually has_lines 2 tasks && eventually has_lines 1 program &&
	kill -KILL $launcher && eventually all_gone && gone tasks && gone program
'

test_expect_success CLUSTER 'if that first host vanishes, the command is hung up on' '
	rm -f program && test_when_finished "testcluster heal node3" &&
	background flux start --hosts=node3 --ssh="\"$spy\" -oServerAliveInterval=1" \
		hold program 2>err &&
	launcher=$! && eventually has_lines 1 program && testcluster cut node3 &&
	test_expect_code 255 wait $launcher && gone program &&
	grep "lost the broker on node3" err && grep ServerAliveInterval=10 arguments
'

test_expect_success CLUSTER 'a first host that is not this one is named too' '
	refuses "on nowhere: ssh: Could not resolve" \
		flux start --hosts=nowhere,node1 true &&
	refuses "on node1: cannot run no-ssh" \
		flux start --hosts=node1,node2 --ssh=no-ssh true &&
	refuses "on node1: .*none.toml" flux start --hosts=node1 -c none.toml true
'

test_done
