#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='What a job has used'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2 --test-hosts=a,b

# used FIELD ARGUMENT...: runs a job, and prints that field of its usage.
used() {
	name=$1 && shift &&
		flux jobs --json "$(flux submit --wait "$@")" | jq -e ".usage.$name"
}

# between LEAST MOST COMMAND...: it prints a number in that range.
between() {
	least=$1 most=$2 && shift 2 && "$@" >number && cat number &&
		jq -e ". >= $least and . < $most" number
}

cat >spend <<-\END
	#!/usr/bin/env python3
	import os, sys, time
	memory = b"x" * (int(sys.argv[1]) * (int(os.environ["FLUX_TASK_RANK"]) + 1) << 20)
	while time.process_time() < float(sys.argv[2]):
	    pass
END
chmod +x spend

test_expect_success 'max_rss is that of the largest task on any node' '
	between 80e6 110e6 used max_rss -N2 -n4 ./spend 20 0
'

test_expect_success 'cpu_time is the sum, and a next job starts from nothing' '
	between 0.8 9 used cpu_time -N2 -n4 ./spend 0 0.2 &&
	between 0 0.2 used cpu_time true
'

test_expect_success 'children count, and so do those that nobody waited for' '
	between 50e6 80e6 used max_rss sh -c "./spend 50 0; true" &&
	between 50e6 80e6 used max_rss sh -c "setsid ./spend 50 0 &"
'

# ASan holds on to what is freed.
test_expect_success UNSANITIZED 'a shell that has grown does not charge its next job' '
	echo "if shell.options.grow then local _ = (\"x\"):rep(1 << 26) end" >grow.lua &&
	start_instance -Sconf.shell_initrc=grow.lua &&
	lean=$(used max_rss true) &&
	shell=$(flux run -o grow sh -c "echo \$PPID") &&
	between 1 "$lean + 3e7" used max_rss true &&
	prints "$shell" flux run sh -c "echo \$PPID"
'

test_done
