#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='Brokers that are restarted, or cut off, on hosts of their own'
cluster='3 --ssh'
. "$(dirname "$0")/cluster.sh"

# follow HOST: starts its broker, whose pid goes in HOST.pid.
follow() {
	background testcluster exec "$1" sh -c 'echo $$ >$0.pid
		exec flux start -c site.toml' "$1" 2>>"$1.err"
}

lead() {
	start_instance -c site.toml -Sstatedir=state "$@"
}

test_expect_success CLUSTER 'a broker that is restarted is scheduled again' '
	flux keygen curve.cert &&
	cat >site.toml <<-END &&
	[bootstrap]
	curve_cert = "$PWD/curve.cert"
	default_port = 8050
	default_bind = "tcp://eth0:%p"
	default_connect = "tcp://%h:%p"
	hosts = [{host="node[0-2]"}, {host="node2", parent="node1"}]
	END
	follow node1 && follow node2 && lead &&
	below=$(flux submit --requires=rank:2 sh -c "touch up; await-file go") &&
	own=$(flux submit --requires=rank:1 hold pid) &&
	eventually test -e up -a -s pid && kill -KILL $(cat node1.pid) &&
	flux job wait-event $own clean && prints 1 down && eventually gone pid &&
	wide=$(flux submit -N3 -n3 hostname) &&
	flux job why $wide | grep "node1.*down" && flux run true &&
	follow node1 && prints_sorted "node0 node1 node2" flux job attach $wide &&
	touch go && flux job status $below && prints full flux overlay status --summary &&
	stop_instance && eventually nothing_left
'

test_expect_success CLUSTER 'the others wait for a new rank 0, and their jobs go on' '
	rm go && follow node1 && follow node2 && lead &&
	id=$(flux submit -N3 sh -c "echo a; echo >>started; await-file go; hostname") &&
	eventually has_lines 3 started &&
	kill -KILL $instance $(cat program) && test_expect_code 137 await_instance &&
	lead && touch go &&
	prints_sorted "a a a node0 node1 node2" flux job attach $id &&
	has_lines 3 started && stop_instance && eventually nothing_left
'

test_expect_success CLUSTER 'a quorum need not be all, and the rest may come later' '
	follow node1 && lead -Sbroker.quorum=2 &&
	prints_sorted "node0 node1" flux run -N2 hostname &&
	wide=$(flux submit -N3 hostname) &&
	prints "needs a node that is down" pending_reason $wide &&
	flux job why $wide | grep "rank 2) is down" &&
	flux resource drain 1 && prints "needs a node that is down" pending_reason $wide &&
	follow node2 && eventually prints "needs a drained node" pending_reason $wide &&
	flux resource undrain 1 &&
	prints_sorted "node0 node1 node2" flux job attach $wide &&
	stop_instance && eventually nothing_left
'

test_expect_success CLUSTER 'a job that waits for a late node runs as that joins' '
	lead -Sbroker.quorum=1 -Stbon.timeout=10m &&
	two=$(flux submit -N2 hostname) &&
	three=$(flux submit -N3 hostname) &&
	follow node1 && prints_sorted "node0 node1" flux job attach $two &&
	follow node2 && prints_sorted "node0 node1 node2" flux job attach $three &&
	stop_instance && eventually nothing_left
'

test_expect_success CLUSTER 'a parent that dies as it is called is waited for' '
	lead -Sbroker.quorum=1 && kill -STOP $instance && follow node1 &&
	called() { ss -Htn "sport = :8050" | grep ESTAB; } && eventually called &&
	kill -KILL $instance $(cat program) && test_expect_code 137 await_instance &&
	lead -Sbroker.quorum=2 && prints_sorted "node0 node1" flux run -N2 hostname &&
	stop_instance && eventually nothing_left
'

test_expect_success CLUSTER 'jobs also outlive a rank 0 that dies before it has adopted them' '
	rm go started && follow node1 && lead -Sbroker.quorum=2 &&
	id=$(flux submit --requires=rank:1 sh -c "echo >>started; await-file go") &&
	eventually has_lines 1 started &&
	kill -KILL $instance $(cat program) && test_expect_code 137 await_instance &&
	background flux start -c site.toml -Sstatedir=state -Slocal-uri=local://$test_scratch/brief true &&
	eventually env FLUX_URI=local://$test_scratch/brief flux ping -c1 1 &&
	kill -KILL $! && test_expect_code 137 wait $! &&
	lead -Sbroker.quorum=2 && touch go && flux job status $id &&
	stop_instance && eventually nothing_left
'

over_ssh() {
	start_instance --hostfile "$hostfile" -Stbon.topo=kary:1 "$@"
}

test_expect_success CLUSTER 'over ssh, an orphan attaches above, and jobs outlive rank 0' '
	rm go started && over_ssh -Sstatedir=other &&
	id=$(flux submit --requires=rank:2 sh -c "echo a; echo >>started; await-file go; hostname") &&
	eventually has_lines 1 started && kill -KILL $(broker_pid 1) &&
	eventually flux ping -c1 2 &&
	kill_instance "$(flux getattr broker.pid)" &&
	over_ssh -Sstatedir=other && touch go &&
	prints "a node2" flux job attach $id && stop_instance && eventually nothing_left
'

test_expect_success CLUSTER 'a short cut costs only time' '
	rm go started && over_ssh &&
	id=$(flux submit -N3 sh -c "echo >>started; await-file go; seq 1000; echo >>through") &&
	eventually has_lines 3 started && testcluster cut node1 && touch go &&
	eventually has_lines 3 through && testcluster heal node1 &&
	flux job attach $id >out && has_lines 3000 out && stop_instance
'

test_expect_success CLUSTER 'a node that stays cut off ends its tasks before they are retried' '
	over_ssh -Stbon.timeout=3s -Stbon.topo=kary:2 && rm -f pid &&
	id=$(flux submit --retry=1 --requires=rank:1-2 sh -c "hostname >>attempts
		exec flock -n lock sh -c \"test \$FLUX_JOB_ATTEMPT = 1 || hold pid\"") &&
	eventually test -s pid && testcluster cut node1 && flux job status $id &&
	prints "node1 node2" cat attempts && prints 1 down &&
	stop_instance && eventually nothing_left
'

test_done
