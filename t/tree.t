#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The tree of brokers'
. "$(dirname "$0")/lib.sh"
rerun_inside -s7 -Stbon.topo=kary:2 --test-hosts='n[0-6]'

# Prints RANK/LEVEL/DESCENDANTS for its broker.
cat >place <<-\END
	#!/bin/sh
	echo "$(flux getattr rank)/$(flux getattr tbon.level)/$(flux getattr tbon.descendants)"
END
chmod +x place

test_expect_success 'kary:2 makes three levels of seven brokers' '
	prints_sorted "0/0/6 1/1/2 2/1/2 3/2/0 4/2/0 5/2/0 6/2/0" flux exec ./place
'

test_expect_success 'kary:1 makes a chain' '
	prints_sorted "0/0/3 1/1/2 2/2/1 3/3/0" \
		flux start -s4 -Stbon.topo=kary:1 flux run -N4 ./place
'

test_expect_success 'kary:0, and the default, make a small instance flat' '
	prints_sorted "0/0/3 1/1/0 2/1/0 3/1/0" \
		flux start -s4 -Stbon.topo=kary:0 flux run -N4 ./place &&
	prints_sorted "0/0/3 1/1/0 2/1/0 3/1/0" flux start -s4 flux run -N4 ./place
'

test_expect_success 'a job can be submitted from a leaf' '
	prints_sorted "0 1 2 3 4 5 6" flux exec -r6 flux run -N7 flux getattr rank
'

test_expect_success 'input and output cross the tree whole' '
	seq 1000000 1199999 >in && # 8 bytes a line, so no piece ends in mid-line
	flux run -l -N7 cat <in >out &&
	for rank in 0 2 6; do
		sed -n "s/^$rank: //p" out | cmp - in || return
	done
'

test_expect_success 'the worst status comes up the tree' '
	test_expect_code 9 flux run -N7 sh -c "exit \$((FLUX_TASK_RANK == 4 ? 9 : 1))"
'

test_expect_success 'ping takes a rank or a host' '
	flux ping -c3 -i0 -p 100000 6 >out &&
	prints 3 grep -c "^6!broker.ping pad=100000 seq=[012] time=" out &&
	flux ping -c1 n4 | grep "^4!" &&
	flux exec -r3 flux ping -c1 5 | grep "^5!"
'

test_expect_success 'ping refuses what is not there' '
	refuses "7.*No route" flux ping -c1 7 &&
	refuses "n9" flux ping -c1 n9
'

test_expect_success 'overlay status draws the tree' '
	cat >expected <<-\END &&
	0 n0: full
	├─ 1 n1: full
	│  ├─ 3 n3: full
	│  └─ 4 n4: full
	└─ 2 n2: full
	   ├─ 5 n5: full
	   └─ 6 n6: full
	END
	flux overlay status >out &&
	test_cmp expected out &&
	flux exec -r5 flux overlay status >out &&
	test_cmp expected out &&
	prints "2 n2: full ├─ 5 n5: full └─ 6 n6: full" flux overlay status -r2 &&
	refuses 9 flux overlay status -r9
'

test_expect_success 'brokers of one host use no TCP unless asked to' '
	flux getattr tbon.endpoint | grep ^ipc://
'

test_expect_success 'a tree works over TCP' '
	start_instance -s4 -Stbon.topo=kary:2 -Stbon.prefertcp=1 &&
	flux exec -r3 flux getattr tbon.parent-endpoint | grep ^tcp://127.0.0.1: &&
	prints "$(cksum <in)" flux exec -r3 cksum <in &&
	flux run -N4 pmi-client.py rounds 2
'

# From each of its 2 children: a start, 2 barriers, a departure and an exit.
test_expect_success 'what rank 0 hears of a job follows its fan-out' '
	heard="flux module stats --parse=rx.request overlay" &&
	flux start -s15 -Stbon.topo=kary:2 sh -ec "
		flux exec true
		$heard
		flux run -N15 pmi-client.py rounds 2 </dev/null
		$heard" >counts &&
	count=$(($(tail -1 counts) - $(head -1 counts))) &&
	test "$count" -ge 8 && test "$count" -le 10
'

test_expect_success 'a link offers only CURVE' '
	start_instance -s2 -Stbon.prefertcp=1 &&
	prints CURVE zmtp-mechanism.py "$(flux getattr tbon.endpoint)" &&
	prints "x x" flux run -N2 echo x
'

test_expect_success 'an instance of one listens for no other broker' '
	refuses tbon.endpoint flux start flux getattr tbon.endpoint
'

test_expect_success 'overlay status can wait for a loss, and show only that' '
	start_instance -s4 -Stbon.topo=kary:2 --test-hosts="n[0-3]" --test-exit-mode=leader &&
	prints full flux overlay status --summary &&
	refuses "timed out" flux overlay status --wait=degraded --timeout=0.1 &&
	kill -KILL "$(broker_pid 1)" &&
	prints "0 n0: degraded 1 n1: lost" \
		flux overlay status --wait=degraded --down --no-ghost --no-pretty &&
	flux ping -c1 -r2 broker | grep "^2!broker.ping" &&
	stop_instance
'

test_done
