# shellcheck shell=bash
# What the examples in the documentation take for granted, made in the current
# folder.  It is read inside an instance of node[0-3], before a page's examples.
set -e -o pipefail

mkdir bin build data
touch input.dat data/a.h5 data/b.h5
printf 'node%s slots=4\n' 0 1 >hosts
echo 'import flux' >workflow.py
for program in sim simulate convert ocean air plot {.,build}/mpi-hello \
	bin/{make,snakemake}; do
	ln -s /bin/echo "$program"
done
echo '#!/bin/sh' | tee sim.sh >workflow.sh
chmod +x sim.sh workflow.sh

# No example reaches another host, or a Slurm controller.
ln -s /bin/false bin/ssh
printf '#!/bin/sh\ntouch asked-slurm\nexit 1\n' >bin/srun
chmod +x bin/srun
PATH=$PWD/bin:$PATH

# CI runs these two for real.
scripts/demo() { test -x "${BASH_SOURCE[0]%/t/*}/scripts/demo"; }
scripts/test() { test -x "${BASH_SOURCE[0]%/t/*}/scripts/test"; }

build/src/cmd/flux() { flux "$@"; }

# The launchers have tests of their own, so here they run the rest of the line.
launch() {
	while [ "$1" != flux ]; do
		shift
	done
	"$@"
}
srun() { launch "$@"; }
mpiexec() { launch "$@"; }

flux() {
	local shell='^(start|alloc)( -[^ ]*)*$'
	if [[ $* =~ $shell && $* != *--bg* ]]; then
		set -- "$@" true # in place of an interactive shell
	fi
	case "$*" in
	start*\ --host*)
		command flux start --noexec "${@:2}" ;;
	*\ slurm:*)
		! command flux "$@" && rm asked-slurm ;;
	'event sub'* | top*) # would wait, so only its options are read
		command flux "$@" --help ;;
	*)
		command flux "$@" ;;
	esac
}

# For a page that speaks of $id before it has made a job.
running_job() {
	flux submit --wait-event=start -t1h sleep 300
}
