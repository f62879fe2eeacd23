#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='What flux mpirun makes of a command line and its hostfiles'
. "$(dirname "$0")/lib.sh"

# places EXPECTED OPTION...: host:cores of each task, on hosts of 2 x 2 cores.
places() {
	wanted=$1 && shift &&
		flux mpirun --do-not-launch --json --topology "package:2 core:2 pu:2" \
			"$@" true >map.json &&
		prints "$wanted" jq -r '.tasks[] | "\(.host):\(.cores // "-")"' map.json
}

# cannot PATTERN OPTION...
cannot() {
	why=$1 && shift &&
		refuses "$why" flux mpirun --do-not-launch --topology "core:4 pu:1" "$@"
}

printf 'a slots=2\nb slots=3\n' >five
printf 'a\nb\n' >bare

test_expect_success 'an option has one dash or two, and its value may be attached' '
	for count in "-n 2" "-np 2" "--np 2" --np=2 -np=2 -n2 -np2 "-c 2"; do
		places "a:0 a:1" -H a:4 $count || return
	done &&
	places "a:0 b:0" -host a,b -map-by node -bind-to core --allow-run-as-root &&
	places "a:0 a:1 b:0" -machinefile five -np 3 --
'

test_expect_success 'a mention is a slot, but a lone one in a file has its cores' '
	places "b:0 b:1 a:0" --host b,a,B &&
	places "b:0 a:0 a:1" -H b -H a:2 &&
	printf "a\nb\na\n" >repeated &&
	places "a:0 a:1 b:0 b:1 b:2 b:3" --hostfile repeated &&
	echo a >one &&
	places "a:0 a:0 a:1 a:1 a:2 a:2 a:3 a:3" --hostfile one --use-hwthread-cpus
'

test_expect_success 'all the names of this host are one host' '
	places "localhost:0 localhost:1 localhost:2" -H "localhost,127.0.0.1,$(hostname)"
'

test_expect_success 'slots cap a host, and max_slots does even if oversubscribed' '
	cannot "6 slots.*5.*oversubscribe" --hostfile five -np 6 true &&
	cannot "slots" -H a,b -N 2 true &&
	printf "a slots=1 max_slots=1\nb slots=1\n" >capped &&
	places "a:- b:- b:-" --hostfile capped -np 3 --oversubscribe &&
	places "a:- b:- b:-" -H a,b:2 -np 3 --oversubscribe &&
	places "a:- a:- a:-" -H a,b:2 -np 3 --map-by :oversubscribe &&
	places "a:- a:-" -H a -np 2 -mca rmaps_base_oversubscribe true &&
	(export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe &&
		places "a:- a:-" -H a -np 2 --map-by slot)
'

test_expect_success 'FLUX_HOSTFILE is the default, and --host narrows a hostfile' '
	(
		export FLUX_HOSTFILE=five &&
		places "a:0 a:1 b:0 b:1 b:2" &&
		places "b:0 a:0" --host b,a &&
		places "b:0 b:1" --host b:2 &&
		places "b:0 b:1 b:2" --host b -np 3 &&
		places "a:0 a:1 a:2 a:3 b:0" --hostfile bare -np 5 &&
		cannot "4 slots" --host b -np 4 true &&
		cannot "c is not in the hostfile five" --host c true
	)
'

test_expect_success 'a hostfile may be a pipe, and a bad line is named' '
	cat five | places "a:0 a:1 b:0" --hostfile /dev/stdin -np 1 true : -np 2 &&
	printf "a\nb slots=two\n" >bad &&
	cannot "bad:2: slots" --hostfile bad true &&
	cannot "missing" --hostfile missing true
'

test_expect_success 'programs share the hosts of the first, or have their own' '
	places "a:0 a:1 b:0" --hostfile five -np 1 true : -np 2 &&
	places "a:0 a:1 b:0" --hostfile five -np 1 true : --hostfile five -np 2 &&
	places "b:0 b:1 a:0" -H b:2 true : -H a &&
	places "a:0 a:1" -H a true : -H a &&
	places "b:0 a:0 a:1 b:1 b:2" --hostfile five -H b true : &&
	places "a:0-1 a:2-3 b:0-1" --map-by package -H a:2 true : -H b &&
	cannot "own -n" -H a:4 true : true &&
	cannot "second: .*slots" -H a first : -H b -np 2 second
'

test_expect_success 'the older options of Open MPI map and bind' '
	places "a:0 b:0" --hostfile five --pernode --bind-to-core &&
	places "a:0 a:1 b:0 b:1" --hostfile five --npernode 2 --bind-to core &&
	places "a:0-1 a:2-3" -H a:4 --npersocket 1 --bind-to-socket &&
	places "a:0 b:0 a:1" --hostfile five -np 3 --bynode --bind-to core &&
	places "a:0-1 a:2-3" -H a:4 -np 2 --cpus-per-proc 2 &&
	places "a:0-1 b:0-1" --hostfile five -N 1 --map-by slot:PE=2 &&
	places "a:0 a:1 a:2 a:3" -H a:4 --map-by socket --rank-by core --bind-to core &&
	cannot "-N and --map-by socket" -N 1 --map-by socket true
'

test_expect_success 'a rankfile names its own hosts, and seq follows the hostfile' '
	printf "rank 0=b slot=3\nrank 1=a slot=0-1\nrank 2=b slot=0\n" >ranks &&
	places "b:3 a:0-1 b:0" -rf ranks &&
	printf "b\na\nb\n" >order &&
	places "b:- a:- b:-" --hostfile order --map-by seq --bind-to none &&
	cannot "b is not" -H a:4 -rf ranks true
'

test_expect_success 'the options of hydra deal tasks as hydra does' '
	places "a:- b:- a:- b:- a:-" -hosts a,b -n 5 &&
	places "a:- b:-" -f bare &&
	places "a:- a:- b:- b:- b:- a:-" -f five -n 6 &&
	places "a:0 a:1 b:0 b:1" -hosts a,b -ppn 2 -bind-to core &&
	places "a:0 a:2 b:0 b:2" -f bare -ppn 2 -map-by socket -bind-to core
'

test_expect_success 'what is unknown, unsupported or incomplete is refused by name' '
	cannot "--hostfle.: did you mean .--hostfile." --hostfle five true &&
	cannot "--output-filename is not supported" --output-filename out true &&
	cannot "-launcher pbs is not supported" -launcher pbs true &&
	cannot "-np: .*many" -np many true &&
	cannot "-mca needs a name and a value" -mca btl &&
	cannot "--oversubscribe takes no value" --oversubscribe=1 true &&
	cannot "true or false" -mca plm_rsh_no_tree_spawn perhaps true &&
	cannot "no program" -np 1 &&
	cannot "no program.*after" -np 1 true : &&
	refuses "needs --do-not-launch" flux mpirun --topology core:2 true &&
	refuses "topology.*nonsense" flux mpirun --do-not-launch --topology nonsense true
'

test_done
