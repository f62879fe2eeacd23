#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Completion, in an interactive bash'
. "$(dirname "$0")/lib.sh"
export BASH_COMPLETION_USER_DIR="$test_source/../etc" LC_ALL=C.UTF-8

# becomes LINE RESULT: after a Tab.
becomes() {
	prints "$2|" tab.py "$1"
}

stays() {
	becomes "$1" "$1"
}

# offers LINE CANDIDATES
offers() {
	prints_sorted "$(echo "$2" | tr ' ' '\n' | joined)" tab.py --list "$1"
}

# walk [COMMAND...]: it and its subcommands offer just what their help lists.
walk() (
	flux "$@" --help >usage &&
		flux --complete "$@" -- >offered &&
		prints_sorted "$(sed -En '/^Options:/,/^$/s/^  (-., |    )(--[a-z0-9-]+=?).*/\2/p' usage | joined)" \
			sed 1d offered || return
	names=$(sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p' usage)
	test -z "$names" ||
		prints_sorted "$(printf '%s\nwords\n' "$names" | joined)" flux --complete "$@" "" ||
		return
	for name in $names; do
		test "$name" = help || walk "$@" "$name" || return
	done
)

test_expect_success 'every command and option of the help is offered, and no other' '
	walk
'

test_expect_success 'commands and subcommands' '
	becomes "flux bulk" "flux bulksubmit " &&
	becomes "flux --parent kvs namespace cr" "flux --parent kvs namespace create " &&
	offers "flux job wait" "wait wait-event" &&
	becomes "flux help shell-o" "flux help shell-options " &&
	becomes "flux help job att" "flux help job attach " &&
	stays "flux nonesuch --he"
'

test_expect_success 'options, with = if they need a value' '
	becomes "flux run -N 2 --job-n" "flux run -N 2 --job-name=" &&
	becomes "flux jobs f1 --no-he" "flux jobs f1 --no-header " &&
	becomes "flux mpirun -ppn 2 -mca a b --overs" "flux mpirun -ppn 2 -mca a b --oversubscribe "
'

test_expect_success 'files and folders' '
	mkdir results && touch "run one.sh" report &&
	becomes "flux batch -N1 ru" "flux batch -N1 run\\ one.sh " &&
	becomes "flux run --input=rep" "flux run --input=report " &&
	becomes "flux run --cwd re" "flux run --cwd results/" &&
	becomes "flux mpirun -hostfile rep" "flux mpirun -hostfile report " &&
	stays "flux run --job-name rep"
'

test_expect_success 'signals, users and fixed words' '
	becomes "flux job kill --signal=TER" "flux job kill --signal=TERM " &&
	becomes "flux job kill -s SIGKI" "flux job kill -s SIGKILL " &&
	becomes "flux jobs --user=roo" "flux jobs --user=root " &&
	becomes "flux job urgency f1 exp" "flux job urgency f1 expedite "
'

test_expect_success 'the program of a job has its own completion' '
	becomes "flux run -n2 await-fi" "flux run -n2 await-file " &&
	becomes "flux start -Sa=b:c --test-size=2 flux run --env=A=b flux bulk" \
		"flux start -Sa=b:c --test-size=2 flux run --env=A=b flux bulksubmit " &&
	stays "flux run true --job-n"
'

test_expect_success 'with no instance, or a bad address, it offers nothing in silence' '
	stays "flux cancel f" &&
	(export FLUX_URI="local://$PWD/none" && stays "flux run -q ") &&
	(export FLUX_URI=junk && stays "flux job attach ")
'

test_expect_success 'it never runs ssh' '
	printf "#!/bin/sh\ntouch called\n" >ssh && chmod +x ssh &&
	(
		export FLUX_URI=ssh://elsewhere.invalid/socket FLUX_SSH="$PWD/ssh" &&
		stays "flux cancel " && test ! -e called &&
		test_must_fail flux jobs && test -e called
	)
'

test_expect_success 'job ids: active ones alone, where others make no sense' '
	start_instance &&
	ended=$(flux submit --wait-event=clean true) && held=$(flux submit --urgency=0 true) &&
	becomes "flux cancel " "flux cancel $held " &&
	becomes "flux hostlist x; flux job kill f1 f" "flux hostlist x; flux job kill f1 $held " &&
	becomes "flux top " "flux top $held " &&
	offers "flux job attach " "$ended $held" &&
	stays "flux job attach $ended "
'

test_expect_success 'dependencies, and the states of a filter' '
	start_instance && id=$(flux submit --urgency=0 true) &&
	becomes "flux submit --dependency=aftero" "flux submit --dependency=afterok:" &&
	becomes "flux run --dependency afterok:" "flux run --dependency afterok:$id " &&
	becomes "flux batch --dependency=afterany:f1:f" "flux batch --dependency=afterany:f1:$id " &&
	becomes "flux jobs -f pending,fa" "flux jobs -f pending,failed " &&
	flux jobs -f "$(flux --complete jobs -f "" | sed 1d | paste -sd,)" | grep "$id"
'

test_expect_success 'an id keeps its first letter, in any locale' '
	start_instance && id=$(flux submit --urgency=0 true) &&
	for LC_ALL in C C.UTF-8; do
		becomes "flux cancel f" "flux cancel $id " &&
		becomes "flux cancel ƒ" "flux cancel ƒ${id#f} " || return
	done
'

test_expect_success 'with --parent and --root, they are those of that instance' '
	start_instance && outer=$(flux alloc --bg -n1) &&
	inner=$(flux proxy "$outer" flux submit --urgency=0 true) &&
	(
		FLUX_URI=$(flux uri --local "$outer") &&
		becomes "flux cancel " "flux cancel $inner " &&
		becomes "flux -p cancel " "flux -p cancel $outer " &&
		becomes "flux --root cancel " "flux --root cancel $outer "
	)
'

test_expect_success 'a long list is cut, but an old job is still found' '
	start_instance && flux submit --urgency=0 --cc=1-700 true >ids &&
	flux --complete cancel "" >offered && has_lines 501 offered &&
	old=$(grep -vxFf offered ids | head -1) &&
	flux --complete cancel "$old" | grep -x "$old"
'

test_expect_success 'queues, whose names stay text' '
	printf "[queues.%s]\n" batch debug "\"x;\$(y)\"" >queues.toml &&
	start_instance --config-path=queues.toml &&
	becomes "flux run -q b" "flux run -q batch " &&
	becomes "flux submit -qd" "flux submit -qdebug " &&
	becomes "flux jobs --queue=batch,d" "flux jobs --queue=batch,debug " &&
	becomes "flux queue stop x" "flux queue stop x\\;\\\$\\(y\\) "
'

test_expect_success 'a broker that does not answer does not hang the shell' '
	start_instance && flux submit --urgency=0 true && broker=$(broker_pid 0) &&
	kill -STOP "$broker" && test_when_finished "kill -CONT $broker" &&
	stays "flux cancel "
'

test_done
