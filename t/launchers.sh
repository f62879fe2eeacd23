# shellcheck shell=sh source-path=SCRIPTDIR
# launchers.sh - cluster.sh for tests of instances under other launchers.
. "$(dirname "$0")/cluster.sh"

# The launchers bind to real CPUs.
unset HWLOC_SYNTHETIC
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# t/lib/pmi-lengths.c finds flux-pmi-bridge only from the place of a broker.
# This many bytes take three slices.
mkdir -p "$test_scratch/src/broker"
ln -s "$EFFLUX_BUILD_DIR/src/pmibridge" "$test_scratch/src"
cp "$EFFLUX_BUILD_DIR/t/pmi-lengths" "$test_scratch/src/broker/flux-broker"
export every_length="$test_scratch/src/broker/flux-broker 1600"

# An initial program that shows how the brokers met, and that all of them work.
# shellcheck disable=SC2016
export describe='flux getattr broker.boot-method &&
	flux run -N$(flux getattr size) hostname | sort'

# cannot_meet PATTERN COMMAND...: it fails, a broker says why, and none prints.
cannot_meet() {
	pattern=$1 && shift &&
		test_must_fail "$@" </dev/null >.stdout 2>.stderr && cat .stderr >&4 &&
		test_must_be_empty .stdout &&
		grep -Eq "^flux-broker: cannot meet .*$pattern" .stderr
}
