# The sharness tests.  The slow ones come first, since several run at a time.
SYSTEM_TESTS += \
	t/signals.t \
	t/node-failure.t \
	t/streams.t \
	t/mpi-start.t \
	t/mpi-spawn.t \
	t/mpi-options.t \
	t/mpi-failure.t \
	t/mpi-names.t \
	t/mpi-cleanup.t \
	t/mpi.t \
	t/shutdown.t \
	t/start.t \
	t/terminal.t \
	t/install.t \
	t/statedir.t \
	t/submit.t \
	t/usage.t \
	t/reuse.t \
	t/run.t \
	t/tree.t \
	t/pmi.t \
	t/pmix.t \
	t/spawn.t \
	t/pmi2.t \
	t/libpmi.t \
	t/wire.t \
	t/sched.t \
	t/binding.t \
	t/task-failure.t \
	t/jobs.t \
	t/exec.t \
	t/lua.t \
	t/initrc.t \
	t/debugger.t \
	t/nesting.t \
	t/job-files.t \
	t/shell-options.t \
	t/control.t \
	t/dependency.t \
	t/perilog.t \
	t/retry.t \
	t/bulksubmit.t \
	t/job-options.t \
	t/config.t \
	t/hostlist.t \
	t/services.t \
	t/kvs.t \
	t/accounting.t \
	t/pty.t \
	t/redirect.t \
	t/watch.t \
	t/listing.t \
	t/records.t

EXTRA_DIST += t/lib.sh t/lib t/mpi.sh t/install-mpis t/testcluster t/cluster.sh
