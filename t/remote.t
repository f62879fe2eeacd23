#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='Reaching an instance on another host'
cluster='3 --ssh --slurm'
. "$(dirname "$0")/cluster.sh"

# An ssh that notes its pid.
cat >ssh <<END && chmod +x ssh
#!/bin/sh
echo \$\$ >>"$PWD/logins"
exec /usr/bin/ssh "\$@"
END
export FLUX_SSH="$PWD/ssh"

no_relay() {
	! pgrep -a -r D,R,S,T -f 'flux relay' >&4
}

test_expect_success CLUSTER 'set up a child on node1 with a child on node2' '
	background flux start --hostfile "$hostfile" -x HWLOC_SYNTHETIC \
		"echo \$FLUX_URI >top; exec hold program" &&
	top=$! &&
	eventually has_lines 1 program && FLUX_URI=$(cat top) && export FLUX_URI &&
	a=$(flux alloc --bg -N2 --requires=rank:1-2) &&
	b=$(flux proxy $a flux alloc --bg -n2 --requires=rank:1) &&
	flux proxy $a/$b flux submit --job-name=inner --wait-event=start sleep 300
'

test_expect_success CLUSTER 'any command takes an ssh:// address' '
	uri=$(flux uri $a/$b) && path=${uri#ssh://node2} &&
	prints node2 env FLUX_URI="$uri" flux run hostname &&
	prints $b env FLUX_URI="ssh://root@node2:22$path" flux getattr jobid &&
	flux jobs -R | grep inner && flux pstree | grep inner &&
	eventually no_relay
'

test_expect_success CLUSTER 'parents are found on their own hosts' '
	prints node2 env FLUX_URI="$uri" flux --parent getattr hostname &&
	prints node2 flux proxy "$uri" flux --root getattr hostname &&
	flux proxy $a flux getattr parent-uri | grep "^ssh://node1/"
'

test_expect_success CLUSTER 'a proxy logs in once, for clients that come together' '
	rm logins && seq 500000 >expected &&
	flux proxy "$uri" "flux run cat <expected >copy &
		for i in 1 2 3; do flux getattr jobid & done; wait" >out &&
	prints "$b $b $b" cat out && test_cmp expected copy && has_lines 1 logins
'

test_expect_success CLUSTER 'one that does not read holds up no other' '
	prints $a flux proxy $a "flux run yes | {
		head -c1 >/dev/null; flux getattr jobid; }"
'

test_expect_success CLUSTER 'a lost connection hangs up, or is made again' '
	rm logins &&
	background flux proxy "$uri" hold hung && eventually has_lines 1 hung &&
	kill $(cat logins) && test_expect_code 129 wait $! &&
	rm logins &&
	background flux proxy --reconnect "$uri" \
		"echo \$FLUX_URI >proxied; exec hold kept" 2>err &&
	eventually has_lines 1 kept && kill $(cat logins) &&
	eventually grep -q reconnected err &&
	prints $b env FLUX_URI="$(cat proxied)" flux getattr jobid &&
	kill $! && test_expect_code 143 wait $! &&
	test ! -e "$(dirname "$(sed s,local://,, proxied)")"
'

test_expect_success CLUSTER 'a failure names its cause, and a path is only text' '
	odd="/none/a b'\''\$(touch $PWD/ran)!" &&
	test_expect_code 1 env FLUX_URI="ssh://node1$odd" flux jobs 2>err &&
	grep -F "cannot connect to $odd on node1" err && test ! -e ran &&
	test_expect_code 1 flux proxy ssh://node1:1/path true 2>err &&
	grep "Connection refused" err &&
	test_expect_code 1 env FLUX_SSH_RCMD=/no/flux flux proxy $a true 2>err &&
	grep /no/flux err &&
	refuses "start-up files must be silent" env FLUX_SSH_RCMD=echo flux proxy $a true
'

test_expect_success CLUSTER 'it is shut down from afar, and its jobs stay listed' '
	flux shutdown $a && flux job status $a &&
	rm logins && flux jobs -aR | grep inner && test ! -e logins &&
	test_expect_code 0 flux shutdown --quiet &&
	test_expect_code 129 wait $top && unset FLUX_URI && eventually nothing_left
'

test_expect_success CLUSTER 'slurm: finds the outermost instance of a job' '
	id=$(sbatch --parsable -N2 -w node1,node2 --wrap \
		"srun flux start flux alloc -n1 hold slurmed") &&
	eventually has_lines 1 slurmed &&
	flux uri slurm:$id | grep "^ssh://node1/" &&
	prints "0 2" flux proxy slurm:$id "flux getattr instance-level; flux getattr size" &&
	flux shutdown slurm:$id && eventually nothing_left &&
	test_expect_code 1 flux uri slurm:999 2>err && grep "Slurm job 999" err
'

test_done
