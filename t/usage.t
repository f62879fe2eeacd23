#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The version, and refusals of one line'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

test_expect_success 'flux version has the lines that tools parse' '
	env -u FLUX_URI flux version >out &&
	prints "commands: 0.88.0" head -n1 out &&
	grep -Ex "efflux: [0-9]+\.[0-9]+.*" out &&
	grep -Ex "build-options: \+hwloc==[0-9]+\.[0-9]+\.[0-9]+" out &&
	flux --version | test_cmp out -
'

test_expect_success 'an unknown command is refused' '
	refuses frob flux frob &&
	refuses frob flux job frob &&
	refuses frob flux help frob
'

test_expect_success 'a typo is answered with what was meant' '
	refuses "sumbit.: did you mean .submit." flux sumbit true &&
	refuses "did you mean .attach." flux job atach &&
	refuses "did you mean .wait-event." flux job wait-ev &&
	refuses "did you mean .job why.\?" flux why &&
	refuses "did you mean .resource drain. or .queue drain.\?" flux drain &&
	refuses "did you mean .jobs.\?" flux squeue &&
	refuses "did you mean .resource list.\?" flux help sinfo &&
	refuses "write -n, or use .flux mpirun" flux run -np 2 true &&
	refuses "--ntask.: did you mean .--ntasks." flux run --ntask=2 true &&
	refuses "did you mean .--exclusive." flux run --excl true &&
	refuses "--quiet takes no value" flux submit --quiet=1 true &&
	refuses "unknown option .-Z." flux submit --quiet -Zl true
'

test_expect_success 'a command or option that only flux-core has is refused by name' '
	refuses "flux cron. is not supported" flux cron list &&
	refuses "flux overlay errors. is not supported" flux overlay errors &&
	refuses "--human is not supported" flux dmesg -H &&
	refuses "--userid is not supported" flux ping --userid 0 &&
	refuses "--color is not supported" flux overlay status --color=never &&
	refuses "--color is not supported" flux resource status -L
'

test_expect_success 'a short option may have = before its value' '
	flux run --dry-run -n2 true >expected &&
	flux run --dry-run -n=2 true | test_cmp expected -
'

test_expect_success 'a missing instance is reported' '
	for command in "run true" "submit true" jobs "cancel f2" "job attach f2" \
		"resource list" "exec true" "getattr rank" "ping 0" "overlay status" dmesg
	do
		refuses "instance" env -u FLUX_URI flux $command &&
		refuses "gone" env FLUX_URI="local://$test_scratch/gone" flux $command ||
		return
	done &&
	refuses "nonsense" env FLUX_URI=nonsense flux jobs
'

test_expect_success 'a request that can never be met is refused' '
	for command in run submit; do
		for options in -N3 -n9 -c5 -g1 "-N1 -n5" "-n3 -c3"; do
			refuses unsatisfiable flux $command $options true || return
		done
	done &&
	refuses unsatisfiable flux submit --cc=1-100 -N3 true
'

test_expect_success 'it is refused at once, even behind a queue' '
	test_when_finished cancel_all &&
	occupy -N2 &&
	flux submit true &&
	refuses unsatisfiable flux run -N3 true &&
	refuses /no/such/dir flux run --cwd=/no/such/dir true &&
	refuses /no/such/dir flux submit --cwd=/no/such/dir true &&
	refuses "Not a directory" flux run --cwd=/dev/null true
'

test_expect_success 'a working directory that was removed is reported' '
	mkdir doomed &&
	refuses "directory" sh -c "cd doomed && rmdir ../doomed && exec flux run true"
'

test_expect_success 'bad counts, times and maps are refused' '
	refuses "ntasks" flux run -n0 true &&
	refuses "ntasks" flux run -n 99999999999999999999 true &&
	refuses "nodes.*two" flux run -N two true &&
	refuses "cores-per-task" flux run -c-1 true &&
	refuses "node count" flux run -N2 -n1 true &&
	refuses "exclusive" flux run -x true &&
	refuses "soon" flux run -t soon true &&
	refuses "time-limit" flux run -t -1 true &&
	refuses "spiral" flux run --taskmap=spiral true &&
	refuses "no-such-file" flux run --taskmap=hostfile:no-such-file true &&
	refuses "taskmap" flux run -N2 --taskmap="manual:[[0,1,3,1]]" true &&
	refuses "cc" flux submit --cc=5-1 true
'

test_expect_success 'a bad shell option is refused once' '
	for option in cpu-affinity pmi exit-timeout output.limit; do
		refuses $option flux run -N2 -o $option=bogus true || return
	done
'

test_expect_success 'missing and extra arguments are refused' '
	refuses "COMMAND" flux run &&
	refuses "value" flux run -n &&
	refuses "NAME" flux getattr &&
	refuses "extra" flux getattr rank extra &&
	refuses "job ids" flux cancel &&
	refuses "EVENT" flux job wait-event f2
'

test_expect_success 'an unknown or malformed job id is refused' '
	for command in cancel "job attach" "job status" "job eventlog" "job kill"; do
		refuses f2 flux $command f2 &&
		refuses "not-an-id" flux $command not-an-id || return
	done
'

test_expect_success 'unknown attributes, fields and states are refused' '
	refuses bogus flux getattr bogus &&
	refuses bogus flux jobs -o "{bogus}" &&
	refuses bogus flux jobs -f bogus &&
	refuses bogus flux resource list -s bogus &&
	refuses bogus flux job id --to=bogus f2
'

test_expect_success 'a refusal that quotes its input is still one plain line' '
	odd=$(printf "a\nb\033[2J") &&
	refuses "a.*b" flux getattr "$odd" &&
	refuses "a.*b" flux run --cwd="$odd" true &&
	refuses "a.*b" flux start -Stbon.topo="$odd" true &&
	refuses "a.*b" flux run "$odd" &&
	! grep "$(printf "\033")" .stderr
'

test_done
