#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='Where spawned tasks run, and how they share the fate of their parent'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3 --test-hosts='n[0-2]'
build_pmix_client

# place: a script that prints JOB@BROKER.
place='pmix-client; echo $FLUX_JOB_ID@$(flux getattr rank)'

test_expect_success 'children that fit take unused cores, and share the output' '
	id=$(flux submit -N1 -x pmix-client spawn 3 "$place") &&
	prints "$id@0 $id@0 $id@0" flux job attach $id &&
	prints $id flux job last
'

test_expect_success 'they stay on one node if they can, and spread if they must' '
	first() { echo "[ \$PMIX_RANK != 0 ] || exec pmix-client spawn \"\$@\""; } &&
	id=$(flux submit -N2 -n3 -x sh -c "$(first)" - 3 "$place") &&
	prints "$id@1 $id@1 $id@1" flux job attach $id &&
	id=$(flux submit -N2 -n3 -x sh -c "$(first)" - 4 "$place") &&
	prints_sorted "$id@0 $id@0 $id@1 $id@1" flux job attach $id
'

test_expect_success 'parent and children meet' '
	prints_sorted "1 met 3 3 met 1 3 met 1 3 met 1" flux run -N1 -x \
		pmix-client spawn-and-meet 3 "exec pmix-client meet-parent"
'

test_expect_success 'the cores of children that have ended serve again' '
	test_when_finished cancel_all &&
	occupy -N2 -x &&
	timeout 60 flux run -N1 -x sh -c "for round in 1 2 3; do
		until pmix-client spawn 3 \"pmix-client; echo >>ran\"; do sleep 0.05; done
	done" &&
	has_lines 9 ran
'

test_expect_success 'several programs make one world' '
	prints_sorted "0/3/0/0/0,1,2 1/3/1/1/0,1,2 2/3/1/2/0,1,2 a b b" flux run -N1 -x pmix-client \
		spawn 1 "echo a; pmix-client describe" 2 "echo b; pmix-client describe"
'

test_expect_success 'children can spawn too' '
	id=$(flux submit -N1 -x pmix-client spawn 1 "pmix-client spawn 2 \"pmix-client; echo \\\$FLUX_JOB_ID\"") &&
	prints "$id $id" flux job attach $id
'

test_expect_success "they get the user's environment and folder, and no input" '
	mkdir sub &&
	echo typed | MINE=kept prints "kept $PWD/sub" flux run -N1 -x --cwd=sub \
		pmix-client spawn 1 "pmix-client; cat; echo \$MINE \$PWD"
'

test_expect_success 'a flood from a child arrives whole' '
	flux run -N1 -x pmix-client spawn 2 "pmix-client; seq 1000000" >out &&
	has_lines 2000000 out
'

test_expect_success 'children that do not fit become one new job, which is named' '
	flux run -t 1h pmix-client spawn-and-meet 4 "$place >>places; exec pmix-client meet-parent" 2>err &&
	child=$(sed -n "s/.*flux job attach \(f[^ ]*\).$/\1/p" err) &&
	prints "4 met 1 4 met 1 4 met 1 4 met 1" flux job attach $child &&
	prints "$child@1" sort -u places &&
	flux job info $child jobspec | jq -e ".attributes.system.duration | . > 3000 and . < 3600"
'

test_expect_success 'they do not wait behind the queue' '
	test_when_finished cancel_all &&
	id=$(flux submit pmix-client sh "await-file go" + spawn 2 pmix-client) &&
	flux submit -N3 true && touch go &&
	flux job status $id
'

test_expect_success 'with no room the call fails, saying so, and no job is made' '
	id=$(flux submit -N1 -x pmix-client spawn 9 true) &&
	test_expect_code 2 flux job attach $id 2>err &&
	grep "task 0 on n0 cannot spawn 9 tasks: there is no room: the job has 3 unused" err &&
	prints $id flux job last
'

for size in "-N1 -x" -n1; do
	test_expect_success "$size: a program that cannot start fails the call, not the job" '
		SPAWN_COMMAND=no-such flux run $size sh -c "! pmix-client spawn 2 true" 2>err &&
		grep "cannot spawn 2 tasks: .*no-such: No such file" err &&
		eventually no_jobs
	'

	test_expect_success "$size: a child that fails ends its parent, with its status" '
		test_expect_code 7 flux run $size -o exit-timeout=0.1s \
			pmix-client spawn 1 "await-file go7; exit 7" + sh "touch go7; sleep 300" 2>err &&
		grep "exited with status 7" err && rm go7 &&
		test_expect_code 42 flux run $size \
			pmix-client spawn 1 "await-file go7; pmix-client abort 42" + sh "touch go7; sleep 300" &&
		rm go7 && eventually no_jobs
	'

	test_expect_success "$size: cancelling the parent ends the children" '
		rm -f pids spawned &&
		id=$(flux submit $size pmix-client spawn 2 "hold pids" + sh "touch spawned; sleep 300") &&
		await-file spawned && eventually has_lines 2 pids &&
		flux cancel $id && eventually no_jobs && gone pids
	'
done

cat >late.lua <<END
-- A second shell starts only when a task has exited.
if shell.info.rank == 1 then os.execute("await-file exited") end
plugin.register({ handlers = {
    { topic = "task.exit", fn = function() os.execute("touch exited") end } } })
END

test_expect_success 'a child that fails before all have started ends its parent too' '
	test_expect_code 7 flux run -t40s -o userrc=late.lua -o exit-timeout=1s \
		sh -c "pmix-client spawn 6 \"exit 7\" && exec sleep 300; exit 7" &&
	eventually no_jobs
'

test_expect_success 'the job lasts until its children on unused cores have ended' '
	id=$(flux submit -N1 -x sh -c "echo \$\$ >parent; exec pmix-client spawn 1 \"pmix-client; await-file go9; exit 9\"") &&
	eventually gone parent &&
	prints RUN field {state} $id &&
	touch go9 &&
	test_expect_code 9 flux job status $id
'

test_expect_success 'a child that never uses PMI draws a warning' '
	flux run -N1 -x pmix-client spawn 1 true 2>err &&
	grep "ended without using PMI" err
'

test_expect_success 'if it is a new job, its parent is warned too' '
	test_when_finished cancel_all &&
	id=$(flux submit pmix-client spawn 1 true + sh "sleep 300") &&
	flux job wait-event -t 40 $id exception >event &&
	grep "severity=1.*ended without using PMI" event &&
	prints RUN field {state} $id
'

test_expect_success "children have the parent's added files" '
	echo carried >cargo &&
	show="pmix-client; cat \$FLUX_JOB_TMPDIR/cargo" &&
	prints carried flux run -N1 -x --add-file=cargo pmix-client spawn 1 "$show" &&
	flux run --add-file=cargo pmix-client spawn 1 "$show" &&
	prints carried flux job attach $(flux job last)
'

test_expect_success 'a new job says which file has its output' '
	flux run --output="log-{{id}}" pmix-client spawn 1 "pmix-client; echo kid" &&
	child=$(flux job last) && flux job attach $child >said 2>&1 &&
	grep "redirected to log-$child" said && prints kid cat log-$child
'

test_expect_success 'the children of a failed attempt end, and spare the next' '
	prints survived flux run -t40s --retry=1 -o exit-timeout=none sh -c "
		if test \$FLUX_JOB_ATTEMPT = 0; then
			pmix-client spawn 1 \"pmix-client; exec sleep 300\"; exit 3
		fi
		flux job wait-event -q \$(flux job last) clean && echo survived"
'

cat >queues.toml <<END
[policy]
jobspec.defaults.system.queue = "usual"
[queues.usual]
[queues.small.policy.limits.job-size]
max.ncores = 2
END

test_expect_success "a new job is in its parent's queue, and under its limits" '
	start_instance --config-path=queues.toml && flux queue start --all &&
	flux run -q small pmix-client spawn 2 pmix-client &&
	prints "small small" flux jobs -a -no "{queue}" &&
	eventually no_jobs &&
	test_expect_code 2 flux run -q small pmix-client spawn 3 pmix-client 2>err &&
	grep "cannot spawn 3 tasks: they need a new job, but .*small" err
'

test_expect_success 'a prolog that fails for the new job fails the call' '
	printf "[job-manager.prolog]\nper-rank = true\ncommand = [\"mkdir\", \"$PWD/once\"]\n" >prolog.toml &&
	start_instance --config-path=prolog.toml &&
	test_expect_code 2 flux run pmix-client spawn 1 pmix-client 2>err &&
	grep "cannot spawn 1 task: .*prolog" err
'

test_done
