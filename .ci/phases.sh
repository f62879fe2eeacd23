# shellcheck shell=bash
# phases.sh - runs named commands, in turn or in the background, and times them.
# The first failure that is seen ends the script, and all that it has started.

logs=$(mktemp -d)
declare -A running

# phase NAME COMMAND...
phase() {
	local name=$1 start=$SECONDS status=0
	shift
	echo "== $name"
	# A subshell of its own, since `||` would turn off set -e in a function.
	set +e
	(
		set -e
		"$@"
	)
	status=$?
	set -e
	printf '%-16s %4d s, from %4d to %4d%s\n' "$name" $((SECONDS - start)) \
		"$start" "$SECONDS" "$( ((status == 0)) || echo ': FAILED')" |
		tee -a "$logs/times"
	return $status
}

# beside NAME COMMAND...: a phase that takes what CPU the others leave.  Its
# output is kept until it is awaited.
beside() {
	set -m # for a process group, and so that it does not ignore SIGINT
	{
		renice -n 10 -p $BASHPID >/dev/null
		phase "$@"
	} </dev/null >"$logs/$1.log" 2>&1 &
	set +m
	running[$1]=$!
}

# await NAME...
await() {
	local name status=0
	for name; do
		wait "${running[$name]}" || status=$?
		unset "running[$name]"
		cat "$logs/$name.log"
		((status == 0)) || exit $status
	done
}

finish() {
	local group
	for group in "${running[@]}"; do
		kill -- "-$group" 2>/dev/null || :
	done
	wait
	printf '\n== %d s in all\n' $SECONDS
	cat "$logs/times"
	rm -r "$logs"
}
touch "$logs/times"
trap finish EXIT
