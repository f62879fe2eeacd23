# shellcheck shell=sh
# simulated.sh - for tests on imaginary nodes.  Load it after lib.sh.

# pretend OPTION...: prints the id of a job that will not end once it starts.
pretend() {
	flux submit --setattr=system.exec.test.run_duration=1d "$@" true
}

# fill OPTION...: the same, and waits for it to start.
fill() {
	pretend --wait-event=start "$@"
}

# states JOBID...
states() {
	for id; do
		field '{state}' "$id" || return
	done
}

# share JOBID: RANKS:CORES[+GPUS] for each entry of its R.
share() {
	flux job info "$1" R | jq -r '.execution.R_lite[] |
		"\(.rank):\(.children | [.core, .gpu // empty] | join("+"))"'
}
