#!/bin/sh
# shellcheck disable=SC2016,SC2034,SC2119 source-path=SCRIPTDIR
test_description='Holding a job to its memory with a delegated cgroup'
. "$(dirname "$0")/lib.sh"

scope='systemd-run --quiet --scope'
test_have_prereq ROOT || scope="$scope --user"
if ! grep -qsw memory /sys/fs/cgroup/cgroup.controllers ||
	! $scope true 2>/dev/null; then
	skip_all='it needs systemd, with cgroup v2'
	test_done
fi
launcher="$scope -p Delegate=yes"
rerun_inside

cat >limit <<'END'
#!/bin/sh
cat "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/memory.max"
END
chmod +x limit

job_cgroups() {
	own=$(sed -n 's/^0:://p' /proc/self/cgroup) &&
		find "/sys/fs/cgroup${own%/flux}" -name 'job-*'
}

test_expect_success 'a job has a cgroup with its limit, which goes with it' '
	prints 104857600 flux run --mem=100M sh -c "flux getattr rank >rank; ./limit" &&
	prints max flux run ./limit &&
	eventually prints "" job_cgroups
'

test_expect_success 'the kernel stops it at once, and it is told why' '
	test_expect_code 1 flux run --mem=50M use-memory 100 touch survived 2>err &&
	grep "out of memory.*limit there is 50M" err &&
	test ! -e survived &&
	eventually prints "" job_cgroups
'

test_expect_success 'the cache of files is taken back, and does not stop it' '
	flux run --mem=20M sh -c "cat /usr/bin/python3* /usr/bin/[a-c]* | wc -c"
'

test_expect_success 'a job of a nested instance is sampled, inside the outer limit' '
	test_expect_code 1 flux alloc -n1 --mem=400M \
		flux run --mem=50M use-memory 100 sleep 300 2>err &&
	grep "the job used .*limit there is 50M" err
'

test_expect_success 'the cgroup of a killed shell is removed' '
	id=$(flux submit --mem=100M hold task) &&
	eventually has_lines 1 task &&
	kill -9 $(parent_of $(cat task)) &&
	flux job wait-event $id clean &&
	eventually prints "" job_cgroups
'

test_expect_success 'a cgroup that is not delegated to the instance is left alone' '
	job="flux start flux run --mem=100M ./limit" &&
	prints max $scope $job &&
	prints max $launcher sh -c "$job; true"
'

test_done
