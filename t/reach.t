#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='flux uri, proxy, --parent and shutdown, on one host'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3

# Nothing here may need ssh.
export FLUX_SSH=false

# id_at ADDRESS: the job that the instance there is.
id_at() {
	FLUX_URI=$1 flux getattr jobid
}

test_expect_success 'set up an instance in an instance' '
	a=$(flux alloc --bg -N2) &&
	b=$(flux proxy $a flux alloc --bg -n2)
'

test_expect_success 'a proxy with no descriptor left says so once, and goes on' '
	cat >no-ssh <<-\END && chmod +x no-ssh &&
	#!/bin/sh
	exec sh -c "$2"
	END
	background env FLUX_SSH=./no-ssh flux proxy "ssh://afar${FLUX_URI#local://}" \
		"echo \$FLUX_URI >proxied; exec sleep 300" 2>err &&
	proxy=$! && eventually has_lines 1 proxied &&
	prlimit --pid $proxy --nofile=6: &&
	background env FLUX_URI="$(cat proxied)" flux getattr size >size &&
	eventually grep -q "cannot take a client" err &&
	prlimit --pid $proxy --nofile=100: && wait $! && prints 3 cat size &&
	kill $proxy && test_expect_code 143 wait $proxy && has_lines 1 err
'

test_expect_success 'a job id gives an address that works, in either form' '
	remote=$(flux uri $a) && local=$(flux uri --local $a) &&
	same "$remote" "ssh://$(uname -n)${local#local://}" &&
	prints $a id_at "$remote" &&
	prints $a id_at "$local" &&
	prints "$remote" flux uri jobid:$(flux job id $a) &&
	prints "$remote" flux uri --remote "$local" &&
	prints "$local" flux uri "$remote?local" &&
	prints "$local" env FLUX_URI_RESOLVE_LOCAL=t flux uri $a
'

test_expect_success 'a path goes down and up' '
	prints $b id_at "$(flux uri $a/$b)" &&
	prints "$local" flux uri "$a/$b/..?local" &&
	prints "$local" flux proxy $a/$b flux uri --local /$a &&
	prints "$FLUX_URI" flux proxy $a/$b flux uri ../.. &&
	prints "$FLUX_URI" flux uri ./..
'

test_expect_success 'pid: takes a broker, or a process inside' '
	prints "$local" flux uri pid:$(flux proxy $a flux getattr broker.pid) &&
	flux proxy $a flux submit --requires=rank:0 hold task &&
	eventually has_lines 1 task &&
	prints "$local" flux uri pid:$(cat task)
'

test_expect_success '--wait waits for an instance, and not beyond its job' '
	id=$(flux batch -n1 --urgency=0 --wrap sleep 300) &&
	refuses "not running yet.*--wait" flux uri $id &&
	background flux uri --wait $id >waited &&
	flux job urgency $id default && wait $! &&
	prints $id id_at "$(cat waited)" &&
	flux cancel $id &&
	refuses "not running" flux uri "$(flux submit --wait true)?wait" &&
	id=$(flux submit --urgency=0 true) &&
	background flux uri --wait $id &&
	flux cancel $id && test_expect_code 1 wait $!
'

test_expect_success 'a target that leads nowhere is refused, with the reason' '
	plain=$(occupy) &&
	for command in uri proxy shutdown; do
		refuses "$plain: .*not an instance" flux $command $plain &&
		refuses "f2: no such job" flux $command $a/f2 &&
		refuses "not a job id" flux $command no-id &&
		refuses "empty" flux $command "" &&
		refuses "lsf:1: unknown scheme" flux $command lsf:1 &&
		refuses "unknown query .far." flux $command "$a?far" &&
		refuses "no process" flux $command pid:2147483647 &&
		refuses "slurm: .x. is not" flux $command slurm:x &&
		refuses "no path" flux $command local:// &&
		refuses "no path" flux $command ssh://host &&
		refuses "not a host name" flux $command ssh://-v/path &&
		refuses "not a port" flux $command ssh://host:http/path || return
	done &&
	refuses "cannot be combined" flux uri --local --remote $a &&
	refuses "not inside a Flux instance" env -u FLUX_URI flux uri $a &&
	refuses "cannot connect.*none" flux proxy "local://$PWD/none" touch ran &&
	test ! -e ran && flux cancel $plain
'

test_expect_success '--parent goes one level up, and --root all the way' '
	level="getattr instance-level" &&
	prints "2 1 0 0 0" flux proxy $a/$b "flux $level; flux --parent $level;
		flux -p -p $level; flux -ppp $level; flux --root $level" &&
	prints 3 flux proxy $a flux run flux --parent getattr size &&
	prints 0 flux alloc -n1 flux --parent run flux $level
'

test_expect_success 'a proxied command has our streams, its arguments and its status' '
	echo in | prints "in 2" flux proxy $a sh -c "cat; echo \$#" - "x y" "\$z;" &&
	echo "flux getattr jobid" | prints $a flux proxy $a &&
	test_expect_code 7 flux proxy $a "exit 7" &&
	test_expect_code 127 flux proxy $a no-such-program
'

test_expect_success 'it gets our signals' '
	background flux proxy $a hold signalled &&
	eventually has_lines 1 signalled &&
	kill $! && test_expect_code 143 wait $! && gone signalled
'

test_expect_success 'when the instance ends it is hung up on, unless --nohup' '
	background flux proxy $a/$b hold hung 2>hung.err && first=$! &&
	background flux proxy --nohup $a/$b hold kept 2>kept.err && second=$! &&
	eventually has_lines 1 hung && eventually has_lines 1 kept &&
	flux shutdown $a/$b &&
	test_expect_code 129 wait $first && grep "lost the connection" hung.err &&
	eventually grep -q "lost the connection" kept.err && alive kept &&
	kill $second && test_expect_code 143 wait $second
'

test_expect_success 'shutdown ends the jobs, shows the log, and waits' '
	flux shutdown $a 2>log && gone task &&
	grep "rank 1 shut down" log &&
	flux job status $a &&
	refuses "not running" flux shutdown $a
'

test_expect_success 'a script gets SIGHUP, and still has its instance' '
	cat >slow <<-\END &&
	#!/bin/sh
	trap "flux shutdown 2>again; flux run echo saved; exit 5" HUP
	echo ready
	sleep 300 & wait
	END
	id=$(flux batch -n1 --output=slow.out slow) &&
	eventually grep -qs ready slow.out &&
	flux shutdown --background "$id?wait" &&
	test_expect_code 5 flux job status $id && grep -x saved slow.out &&
	grep "already shutting down" again
'

test_expect_success 'an instance can shut itself down, from any rank' '
	test_expect_code 129 flux alloc -N2 sh -c \
		"flux exec -n -r1 flux shutdown --background; exec sleep 300" &&
	test_expect_code 129 flux start flux shutdown
'

test_expect_success '--quiet says nothing, and --dump is refused before the end' '
	id=$(flux alloc --bg -n1) &&
	refuses "dump is not supported" flux shutdown --dump=x $id &&
	refuses "gc is not supported" flux shutdown --gc $id &&
	flux shutdown --quiet --skip-gc -y $id 2>log && test_must_be_empty log
'

test_done
