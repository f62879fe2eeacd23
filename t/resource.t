#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Configured, excluded and drained nodes'
. "$(dirname "$0")/lib.sh"

cat >site.toml <<END
[resource]
exclude = "n3"
[[resource.config]]
hosts = "n[0-3]"
cores = "0-1"
[[resource.config]]
hosts = "n[1-2]"
gpus = "0"
properties = ["ssd"]
END

start_site() {
	start_instance -s4 --test-hosts="n[0-3]" --config-path=site.toml "$@"
}

# on_two CONF COMMAND...: in an instance of the hosts n0 and n1.
on_two() {
	conf=$1 && shift
	flux start -s2 --test-hosts="n[0-1]" --conf="$conf" "$@"
}

# entry HOSTS KEY=VALUE: a [[resource.config]].
entry() {
	printf '[[resource.config]]\nhosts="%s"\n%s\n' "$1" "$2"
}

drains() {
	flux resource drain -no "{state}:{ranks}:{reason}"
}

test_expect_success 'nodes have what is configured, and excluded ones no work' '
	start_site &&
	prints "3 Nodes, 6 Cores, 2 GPUs" flux resource info &&
	prints "n0: n[1-2]:ssd" flux resource list -s free -no "{nodelist}:{properties}" &&
	prints "avail:n[0-2] exclude:n3" flux resource status -no "{state}:{nodelist}" &&
	refuses unsatisfiable flux submit -N4 true &&
	refuses "rank 3 excluded" flux resource drain n3 &&
	stop_instance
'

test_expect_success 'a property selects nodes, and is in the R of the job' '
	start_site &&
	id=$(occupy -N2 --requires=ssd) &&
	flux job info $id R >R &&
	prints "{\"ssd\":\"1-2\"}" jq -c .execution.properties R &&
	prints 0 flux run --requires=^ssd flux getattr rank &&
	flux resource R -s allocated -i n2,n9 >R &&
	prints "n2 {\"ssd\":\"2\"}" jq -cr ".execution | .nodelist[], .properties" R &&
	stop_instance
'

test_expect_success 'listings take filters and named formats' '
	start_site &&
	prints "free:1" flux resource list -i 1 -no "{state}:{ranks}" &&
	prints "free allocated down" flux resource list -i 1 --no-skip-empty -no "{state}" &&
	prints free flux resource list --skip-empty -no "{state}" &&
	flux resource list -o rlist | grep -F "rank[1-2]/core[0-1],gpu0" &&
	prints 6 env FLUX_RESOURCE_LIST_FORMAT_DEFAULT={ncores} flux resource list -n &&
	prints "draining:0 drained:0" flux resource status -s drain -no "{state}:{nnodes}" &&
	flux resource status -o help | grep long &&
	mkdir flux &&
	flux resource list -o get-config=rlist | sed "1s/rlist/mine/" >flux/flux-resource.toml &&
	same "$(XDG_CONFIG_HOME=$PWD flux resource list -o mine)" "$(flux resource list -o rlist)" &&
	refuses "none of these: default, long$" env XDG_CONFIG_HOME="$PWD" flux resource status -o mine &&
	refuses "none of these" flux resource list -o lung &&
	refuses "not a state" flux resource status -s free &&
	refuses "no queue .x." flux resource info -q x &&
	refuses "not supported" flux resource reload R &&
	stop_instance
'

test_expect_success 'a drained node finishes its job, and gets no other' '
	start_site &&
	id=$(occupy --requires=rank:0) &&
	flux resource drain n[0-1] bad disk &&
	prints "draining:0:bad disk drained:1:bad disk" drains &&
	prints "allocated:0 down:0-1" flux resource list -s allocated,down -no "{state}:{ranks}" &&
	prints 2 flux run flux getattr rank &&
	flux cancel $id && flux job wait-event $id clean &&
	prints "drained:0-1:bad disk" drains &&
	stop_instance
'

test_expect_success 'a job that needs a drained node waits, and blocks no other' '
	start_site &&
	flux resource drain 1 &&
	wide=$(flux submit -N3 true) &&
	flux run true &&
	prints SCHED field "{state}" $wide &&
	flux resource undrain 1 &&
	flux job status $wide &&
	stop_instance
'

test_expect_success 'a second drain must say what becomes of the first' '
	start_site &&
	flux resource drain 1 first &&
	time=$(flux resource drain -no "{timestamp}") &&
	refuses "rank 1 already drained.*--force" flux resource drain 0-1 second &&
	flux resource drain -u 0-1 second &&
	prints "drained:0:second drained:1:first" drains &&
	flux resource drain -f 1 third &&
	prints "$time third" flux resource drain -i 1 -no "{timestamp} {reason}" &&
	flux resource drain -ff 1 fourth &&
	test "$(flux resource drain -i 1 -no "{timestamp}")" != "$time" &&
	refuses "rank 2 not drained" flux resource undrain 0-2 &&
	refuses "no host .n7." flux resource drain n7 &&
	refuses "no rank 7" flux resource undrain 7 &&
	flux resource undrain -f 0-2 &&
	prints "" drains &&
	stop_instance
'

test_expect_success 'a drain outlasts a restart, and follows its host' '
	kept() {
		hosts=$1 && shift &&
		flux start -s2 --test-hosts=$hosts -Sstatedir=state "$@"
	} &&
	kept a,b sh -c "flux resource drain b fan && flux submit -N2 touch ran" &&
	prints "" kept a,c flux resource drain -no "{ranks}" -i 1 &&
	rm -f ran &&
	prints "0 b fan" kept b,a flux resource drain -no "{ranks} {nodelist} {reason}" &&
	kept a,b flux submit -N2 touch ran &&
	prints SCHED kept a,b flux jobs -no "{state}" &&
	kept a,b sh -c "flux resource undrain b && flux queue drain" &&
	test -e ran &&
	prints "" kept a,b flux resource drain -n
'

test_expect_success 'a node with less than is configured is drained, and says why' '
	conf=$(entry n0 "cores=\"0-3\"" && entry n1 "cores=\"0-5\"") &&
	prints "n1 missing resources: cores 4-5 (configured 6, found 4)" \
		on_two "$conf" flux resource drain -no "{nodelist} {reason}" &&
	prints "2 Nodes, 10 Cores, 0 GPUs" \
		on_two "$conf" --conf=resource.noverify=true flux resource info -s up
'

test_expect_success 'strict verification counts GPUs and extra cores too' '
	conf=$(entry n0 "cores=\"0\"" && entry n1 "cores=\"0-3\"" && entry n1 "gpus=\"0\"") &&
	prints "" on_two "$conf" flux resource drain -n &&
	on_two "$conf" --conf=resource.verify=true flux resource drain >out &&
	grep "extra resources: cores 1-3 .* n0" out &&
	grep "missing resources: GPU 0 .* n1" out
'

test_expect_success 'properties alone leave the hardware as it is found' '
	prints "4: 4:big" on_two "$(entry n1 "properties=[\"big\"]")" \
		flux resource list -s free -no "{ncores}:{properties}"
'

test_expect_success 'a host that a list of cores leaves out is excluded' '
	prints "avail:n1 exclude:n0" on_two "$(entry n1 "cores=\"0\"")" \
		flux resource status -no "{state}:{nodelist}"
'

test_expect_success 'unverified hosts may be imaginary' '
	prints "x[1-2]" on_two "$(entry "x[1-2]" "cores=\"0\"")" \
		--conf=resource.noverify=true flux resource list -s free -no "{nodelist}"
'

test_expect_success 'resource.path reads what flux resource R prints' '
	on_two "$(entry "n[0-1]" "cores=\"1\"" && entry n1 "properties=[\"p\"]")" \
		flux resource R >saved &&
	on_two resource.path=saved flux resource R >again &&
	test_cmp saved again
'

test_expect_success 'a bad table is refused with its file, line and key' '
	bad() {
		printf "$1" >bad.toml && refuses "bad.toml:$2" flux start -c bad.toml true
	} &&
	here="[[resource.config]]\nhosts=\"$(hostname)\"\n" &&
	bad "${here}cores=4\n" "3: resource.config.0..cores: must be an idset" &&
	bad "${here}core=\"0\"\n" "3: .*did you mean .cores." &&
	bad "${here}properties=[\"a|b\"]\n" "3: .*must not contain" &&
	bad "[[resource.config]]\nhosts=\"far\"\n" "2: .*no broker is on host .far." &&
	bad "[resource]\nexclude=\"7\"\n" "2: resource.exclude: there is no rank 7" &&
	bad "[resource]\nnoverify=1\n" "2: resource.noverify: must be true or false" &&
	bad "[resource]\npath=\"absent\"\n" "2: resource.path: .*absent" &&
	bad "[resource]\nhistory=\"1d\"\n" "2: resource.history: is not supported"
'

test_done
