#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='flux mpirun, in an instance and without one'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

alone() {
	env -u FLUX_URI flux mpirun "$@"
}

# last_share: the ranks and cores of the last job.
last_share() {
	flux job info "$(flux job last)" R |
		jq -r '.execution.R_lite[] | "\(.rank):\(.children.core)"'
}

export where='echo $FLUX_TASK_RANK:$(flux getattr rank)'

test_expect_success 'in an instance it is a job, with a slot for each core' '
	prints_sorted "0:0 1:0 2:0 3:0 4:1 5:1 6:1 7:1" flux mpirun sh -c "$where" &&
	prints_sorted "0:0 1:1 2:0" flux mpirun -np 3 --map-by node sh -c "$where" &&
	prints_sorted "0:0 1:0 2:0 3:0 4:1" flux mpirun -np 5 sh -c "$where" &&
	refuses "9 slots.*oversubscribe" flux mpirun -np 9 true &&
	flux mpirun -np 9 --oversubscribe echo >out && has_lines 9 out
'

test_expect_success 'the tasks go where --do-not-launch says' '
	for options in "-np 2" "-np 7 --map-by package" "-N 1 --map-by :pe=2" \
		"-np 3 --bind-to package" "-np 11 --oversubscribe" "-ppn 1 -n 3"
	do
		flux mpirun $options --do-not-launch --json true >expected &&
		flux mpirun $options --report-bindings --json true 2>actual &&
		test_cmp expected actual || return
	done
'

test_expect_success 'a task that is unbound beside bound ones stays so' '
	line="--json -H a:6 -np 5 true : -H b -np 1 true" &&
	flux start -s2 --test-hosts=a,b sh -c "
		flux mpirun --do-not-launch $line >expected &&
		flux mpirun --report-bindings $line 2>actual" &&
	test_cmp expected actual &&
	prints "[null,\"0\"]" jq -c "[.tasks[0, 5].cores]" actual
'

test_expect_success 'it keeps to the nodes of the default queue' '
	cat >queues.toml <<-\END &&
		policy.jobspec.defaults.system.queue = "batch"
		queues.batch.requires = ["batch"]
		resource.config = [{hosts = "b", properties = ["batch"]}]
	END
	set -- flux start -s2 --test-hosts=a,b --conf=queues.toml &&
	prints_sorted "0:1 1:1 2:1 3:1" "$@" \
		sh -c "flux queue start --quiet --all && flux mpirun sh -c \"\$where\"" &&
	refuses "a is not one of the hosts that can be used here: b" \
		"$@" flux mpirun -H a true
'

test_expect_success 'it takes the cores that it binds to, or else whole nodes' '
	flux mpirun -np 2 true && prints 0:0-1 last_share &&
	flux mpirun -np 2 --bind-to none true && prints 0:0-3 last_share &&
	flux mpirun -np 2 --map-by package --bind-to core true && prints 0:0-3 last_share
'

test_expect_success 'runs that a script starts together run together' '
	test_when_finished cancel_all &&
	for count in 2 2 4; do
		{ flux mpirun -np $count hold together & } || return
	done &&
	eventually has_lines 8 together
'

test_expect_success 'a host must be in the instance, and one that is down is left out' '
	prints_sorted "0:0 1:0" flux mpirun -H localhost:2 sh -c "$where" &&
	refuses "elsewhere is not one of the hosts" flux mpirun -H elsewhere true &&
	flux resource drain 0 && test_when_finished "flux resource undrain 0" &&
	prints_sorted "0:1 1:1 2:1 3:1" flux mpirun sh -c "$where"
'

test_expect_success 'in a task it uses the cores of that task' '
	prints_sorted "0 1 2 3" flux run -N1 -x flux mpirun printenv FLUX_TASK_RANK
'

test_expect_success 'each program has its own count, variables and directory' '
	mkdir sub &&
	show="echo \$FLUX_TASK_RANK\${A-}\${B-}\${G-}:\$(basename \"\$(pwd -P)\")" &&
	here=$(basename "$PWD" | tr -d " ") &&
	flux mpirun -genv G g -np 1 -x A=a --wdir sub sh -c "$show" : \
		-np 2 -env B b sh -c "$show" >out &&
	same "$(tr -d " " <out | joined)" "0ag:sub 1bg:$here 2bg:$here" &&
	prints "$PWD/sub" flux mpirun -np 1 -wd sub printenv PWD &&
	test_must_fail flux mpirun -np 1 --wdir nowhere true 2>err &&
	grep nowhere err
'

test_expect_success 'parameters become variables, but not those of the launch' '
	flux mpirun -np 1 -mca btl self,tcp --mca plm rsh --pmixmca a b env >out &&
	prints_sorted "OMPI_MCA_btl=self,tcp PMIX_MCA_a=b" grep -E "_MCA_(btl|plm|a)=" out &&
	flux mpirun -np 1 -x NO_SUCH true 2>err && grep "NO_SUCH is not set" err
'

test_expect_success 'wrapper scripts find their ranks' '
	prints_sorted "0/3:0/2:0 1/3:0/1:0 2/3:1/2:1" flux mpirun -np 3 --map-by node sh -c \
		"echo \$OMPI_COMM_WORLD_RANK/\$OMPI_COMM_WORLD_SIZE:\$OMPI_COMM_WORLD_LOCAL_RANK/\$MPI_LOCALNRANKS:\$MPI_LOCALRANKID"
'

test_expect_success 'a program is found in its directory, after PATH' '
	mkdir bin && printf "#!/bin/sh\necho here\n" >bin/a.out &&
	chmod +x bin/a.out && cp bin/a.out bin/echo &&
	prints here flux mpirun -np 1 --wdir bin a.out &&
	prints path flux mpirun -np 1 --wdir bin echo path &&
	prints here flux mpirun -np 1 --path bin echo path &&
	test_expect_code 127 flux mpirun -np 1 a.out
'

test_expect_success 'lines are tagged as Open MPI tags them' '
	flux mpirun -np 2 --tag-output sh -c "echo a; echo b >&2" >out 2>err &&
	same "$(joined <out)" "[1,0]<stdout>: a [1,1]<stdout>: a" &&
	same "$(joined <err)" "[1,0]<stderr>: b [1,1]<stderr>: b"
'

for mpirun in "flux mpirun" alone; do
	test_expect_success "$mpirun: input goes to task 0, unless told otherwise" '
		echo x | prints "0: x" $mpirun -np 2 -l cat &&
		echo x | prints "1: x" $mpirun -np 2 -l --stdin 1 cat &&
		echo x | prints "x x" $mpirun -np 2 --stdin all cat &&
		echo x | prints x eval "$mpirun -np 2 --stdin none cat && cat" &&
		test_expect_code 1 $mpirun -np 2 --stdin 2 cat
	'

	test_expect_success "$mpirun: the first failure ends the job, with its status" '
		rm -f pids &&
		test_expect_code 3 $mpirun -np 1 hold pids : \
			-np 1 sh -c "until test -s pids; do sleep 0.05; done; exit 3" &&
		gone pids
	'
done

test_expect_success '--timeout ends the job' '
	test_expect_code 142 flux mpirun -np 1 --timeout 0.1 sleep 300 2>err &&
	grep timeout err &&
	flux mpirun -np 1 --timeout inf true
'

# start_alone: sets $run, and lists all of its processes in "all".
start_alone() {
	rm -f pids &&
		background env -u FLUX_URI flux mpirun -np 2 sh -c 'trap "" INT; hold pids' &&
		run=$! && eventually has_lines 2 pids && family "$run" >all
}

test_expect_success 'one Ctrl-C ends the tasks and the instance' '
	start_alone && kill -INT $run &&
	test_expect_code 130 wait $run && gone all
'

test_expect_success 'nothing is left if it is killed' '
	start_alone && kill -KILL $run && eventually gone all
'

test_expect_success 'without an instance, this host needs no ssh' '
	(export FLUX_SSH=false &&
		prints_sorted "0 1 2 3" alone printenv FLUX_TASK_RANK &&
		prints_sorted "0 1 2" alone -H "localhost:2,$(hostname)" printenv FLUX_TASK_RANK) &&
	refuses "5 slots" env -u FLUX_URI flux mpirun -np 5 true
'

test_done
