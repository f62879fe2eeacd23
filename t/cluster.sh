# shellcheck shell=sh source-path=SCRIPTDIR
# cluster.sh - lib.sh for tests across hosts.  A script first sets $cluster to
# the arguments of t/testcluster, such as '4 --slurm --ssh', and then runs on
# node0 of a cluster of its own, with `testcluster` on PATH.
#
# That needs root, the right to make namespaces, and `scripts/install-packages
# cluster`.  Each test names the prerequisite CLUSTER, so that it is skipped
# without them.

if test -z "${EFFLUX_TEST_CLUSTER-}" && test "$(id -u)" = 0 &&
	test -x /usr/sbin/slurmctld && test -x /usr/sbin/sshd &&
	unshare --pid --fork --mount --net true 2>/dev/null; then
	unset TESTCLUSTER_DIR
	# shellcheck disable=SC2086
	EFFLUX_TEST_CLUSTER=t exec "$(dirname "$0")/testcluster" run ${cluster:?} \
		-- "$0" "$@"
fi
. "$(dirname "$0")/lib.sh"
test -z "${EFFLUX_TEST_CLUSTER-}" || test_set_prereq CLUSTER

# The hosts, one a line; and flux, for a remote shell with a PATH of its own.
export hostfile=/run/testcluster/hostfile flux="$EFFLUX_BUILD_DIR/src/cmd/flux"

# nothing_left: no host runs a part of Efflux.  Pids are the cluster's own.
nothing_left() {
	! pgrep -a -r D,R,S,T '^flux' >&4
}

# as_tester COMMAND...: runs it as a user who is not root.
as_tester() {
	setpriv --reuid tester --regid 65534 --clear-groups \
		env HOME=/run/testcluster/home/tester USER=tester LOGNAME=tester "$@"
}
