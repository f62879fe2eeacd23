# shellcheck shell=sh
# lib.sh - loads sharness, and puts the built flux and t/lib on PATH.
#
# To run one script: EFFLUX_BUILD_DIR=build t/start.t --verbose
# With --debug, its scratch folder is kept.

: "${test_description:?}" "${EFFLUX_BUILD_DIR:?must name the build folder}"
EFFLUX_BUILD_DIR=$(realpath "$EFFLUX_BUILD_DIR")
test_script=$(realpath "$0")
test_source=${test_script%/*}
test_flags=$*

# The caller may itself be in an instance, an MPI job or a make.
for name in $(env | sed -n 's/^\([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p'); do
	case $name in
	FLUX_* | PMI_* | PMIX_* | HYDRA_* | SLURM_* | HWLOC_* | CUDA_* | ROCR_* | HIP_* | MAKE* | MFLAGS)
		unset "$name"
		;;
	esac
done
if test -n "${EFFLUX_TEST_INSIDE-}"; then
	export FLUX_URI="$EFFLUX_TEST_INSIDE"
fi

# Every broker has four cores, whatever this machine has.
export HWLOC_SYNTHETIC='package:2 core:2 pu:1'
export EFFLUX_BUILD_DIR SHELL=/bin/sh PYTHONDONTWRITEBYTECODE=1

test_scratch=$(mktemp -d "${TMPDIR:-/tmp}/efflux-test.XXXXXX") || exit 1
chmod 755 "$test_scratch"
export SHARNESS_TEST_DIRECTORY="$test_scratch"
export SHARNESS_BUILD_DIRECTORY="$EFFLUX_BUILD_DIR/src/cmd"
PATH=$test_source/lib:$PATH
umask 022
# shellcheck source=/dev/null
. /usr/share/sharness/sharness.sh

leave() {
	set -- $?
	test -n "${debug-}" || rm -rf "$test_scratch"
	(exit "$1")
	die # sharness's own handler, which reads that status
}
trap leave EXIT
trap 'exit 1' HUP INT TERM

if test "$(id -u)" = 0; then
	test_set_prereq ROOT
fi
if ! grep -q __asan_init "$EFFLUX_BUILD_DIR/src/cmd/flux"; then
	test_set_prereq UNSANITIZED
fi

# rerun_inside [OPTION...]: runs the script again, as the initial program of
# `$launcher flux start OPTION...`.  Call it before the first test.
rerun_inside() {
	test -z "${EFFLUX_TEST_INSIDE-}" || return 0
	export EXIT_OK=t
	# shellcheck disable=SC2016,SC2086
	${launcher-} flux start "$@" sh -c 'EFFLUX_TEST_INSIDE=$FLUX_URI exec "$@"' - \
		"$test_script" $test_flags
	exit
}

# Assertions

# same ACTUAL EXPECTED
same() {
	test "$1" = "$2" && return
	printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&4
	return 1
}

# prints EXPECTED COMMAND...: it succeeds, and its lines, joined by spaces, are
# EXPECTED.
prints() {
	expected=$1 && shift &&
		"$@" >.stdout && same "$(paste -sd' ' .stdout)" "$expected"
}

# prints_sorted EXPECTED COMMAND...: the same, for lines in any order.
prints_sorted() {
	expected=$1 && shift &&
		"$@" >.stdout && same "$(joined <.stdout)" "$expected"
}

# refuses PATTERN COMMAND...: it fails without a crash, and all that it prints
# is one line on stderr, which matches PATTERN.
refuses() {
	pattern=$1 && shift
	timeout 60 "$@" >.stdout 2>.stderr
	status=$?
	cat .stderr >&4
	if test $status = 0 || test $status = 124 || test $status -ge 128; then
		echo "refuses: status $status from $*" >&4
		return 1
	fi
	test_must_be_empty .stdout && same "$(wc -l <.stderr) line" "1 line" &&
		grep -Eaq -- "$pattern" .stderr
}

# gone FILE: none of the processes listed in FILE is left, except as a zombie.
gone() {
	test -s "$1" || return
	while read -r listed; do
		if grep -qs '^State:.[^Z]' "/proc/$listed/status"; then
			echo "still there: $(ps -o pid=,args= -p "$listed")" >&4
			return 1
		fi
	done <"$1"
}

# alive FILE: all of them are running.
alive() {
	test -s "$1" || return
	while read -r listed; do
		grep -qs '^State:.[^Z]' "/proc/$listed/status" || return
	done <"$1"
}

# has_lines COUNT FILE
has_lines() {
	test -f "$2" && test "$(wc -l <"$2")" = "$1"
}

# Waiting

# eventually COMMAND...: tries it until it succeeds, for what has no event to
# wait on.  The limit only turns a hang into a failure.
eventually() {
	deadline=$(($(date +%s) + 40))
	until "$@" 4>/dev/null; do
		if test "$(date +%s)" -gt $deadline; then
			echo "eventually: gave up on $*" >&4
			"$@"
			return
		fi
		sleep 0.05
	done
}

# background COMMAND...: starts it as $!, without ignoring SIGINT as `&` would.
background() {
	env --default-signal "$@" &
}

# Jobs

# joined: standard input, sorted, on one line.
joined() {
	sort -V | paste -sd' '
}

# field FORMAT JOBID
field() {
	flux jobs -no "$1" "$2"
}

# pending_reason JOBID
pending_reason() {
	field "{sched.reason_pending}" "$1"
}

# events JOBID: the names in its eventlog.
events() {
	flux job eventlog --format=json "$1" | jq -r .name | paste -sd' '
}

# occupy OPTION...: prints the id of a job that has started and will not end.
occupy() {
	flux submit --wait-event=start "$@" sleep 300
}

# held [OPTION...] COMMAND...: prints the id of a job that is held.
held() {
	flux submit --urgency=hold "$@"
}

no_jobs() {
	prints "" flux jobs -no '{id}'
}

# cancel_all: leaves the instance idle.
cancel_all() {
	flux cancel --all --quiet && eventually no_jobs
}

# Nodes, processes and the store

# down: the ranks that are down.
down() {
	flux resource list -s down -no '{ranks}'
}

# with_gpus COMMAND...: the brokers that it starts have lib/gpus.xml's hardware.
with_gpus() {
	env -u HWLOC_SYNTHETIC HWLOC_XMLFILE="$test_source/lib/gpus.xml" "$@"
}

# sql STATEDIR: runs the statements on its standard input.
sql() {
	python3 -c "import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.executescript(sys.stdin.read())
db.close()" "$1/store.sqlite"
}

# build_pmix_client: puts t/lib/pmix-client.c on PATH, as a program.
build_pmix_client() {
	mkdir "$test_scratch/bin" && PATH=$test_scratch/bin:$PATH
	# shellcheck disable=SC2046
	cc -o "$test_scratch/bin/pmix-client" "$test_source/lib/pmix-client.c" \
		$(pkg-config --cflags --libs pmix) || exit 1
}

# parent_of PID
parent_of() {
	sed -n 's/^PPid:\t//p' "/proc/$1/status"
}

# family PID: it and all of its descendants.
family() {
	echo "$1"
	for child in $(pgrep -P "$1"); do
		family "$child"
	done
}

# Instances that a test acts on from outside

# start_instance [OPTION...]: sets FLUX_URI, and $instance to the pid of
# `flux start`, whose stderr goes to instance.err.
start_instance() {
	rm -f uri program
	# shellcheck disable=SC2016
	background flux start "$@" sh -c \
		'echo "$FLUX_URI" >uri; trap "exit 0" USR1; hold program & wait' \
		2>instance.err
	instance=$!
	test_when_finished abandon_instance
	eventually has_lines 1 program && FLUX_URI=$(cat uri) && export FLUX_URI
}

# await_instance: returns the status of `flux start`.
await_instance() {
	wait "$instance"
	set -- $?
	unset instance
	FLUX_URI=${EFFLUX_TEST_INSIDE-}
	test -n "$FLUX_URI" || unset FLUX_URI
	cat instance.err >&4
	return "$1"
}

# stop_instance: has the initial program exit with 0.
stop_instance() {
	kill -USR1 "$instance" && await_instance
}

# kill_instance PID: kills rank 0's broker, whose pid that is.
kill_instance() {
	kill -KILL "$1" && test_expect_code 137 await_instance
}

abandon_instance() {
	test -z "${instance-}" || { kill "$instance"; await_instance; } || :
}

# broker_pid RANK
broker_pid() {
	flux exec -n -r "$1" flux getattr broker.pid
}
