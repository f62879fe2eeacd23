#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
# Each test has the command lines that a tool issues, odd spellings and all, and
# reads their output as that tool does.  t/workflow-tools runs real tools.
test_description='The command lines of workflow tools work unchanged'
. "$(dirname "$0")/lib.sh"

export HWLOC_XMLFILE="$test_source/lib/gpus.xml"
unset HWLOC_SYNTHETIC
cat >"$test_scratch/queues.toml" <<END
[queues.batch]
[queues.debug]
[policy.jobspec.defaults.system]
queue = "batch"
[[resource.config]]
hosts = "$(hostname)"
properties = ["big"]
END
rerun_inside -s2 --config-path="$test_scratch/queues.toml"
flux queue start --all --quiet

# script FILE: writes an executable shell script, from standard input.
script() {
	{ echo '#!/bin/sh' && cat; } >"$1" && chmod +x "$1"
}

# asked FILTER JOBID: that part of its jobspec, from attributes.system.
asked() {
	flux job info "$2" jobspec | jq -c ".attributes.system | $1"
}

test_expect_success 'Nextflow' '
	mkdir next && echo "pwd -P" >next/run && echo "sleep 300" >next/sleep &&
	id=$(flux submit --setattr=cwd="$PWD/next" --job-name="\"nf-a\"" \
		--output="$PWD/next/log" --cores-per-task=2 --time-limit=90 \
		--queue=debug /bin/bash run 2>&1) &&
	echo "$id" | grep -Ex "f[[:alnum:]]+" &&
	flux job status "$id" &&
	same "$(cat next/log)" "$(pwd -P)/next" &&
	prints "\"nf-a\" 2 5400.0" field "{name} {ncores} {duration}" "$id" &&
	slow=$(flux submit --setattr=cwd="$PWD/next" --job-name="\"nf-b\"" /bin/bash sleep) &&
	flux job wait-event -q "$slow" start &&
	set -- flux jobs --suppress-header --format="{id.f58} {status_abbrev}" --since=-15m &&
	prints "$slow R $id CD" "$@" --user="$(id -un)" &&
	prints "$id CD" "$@" --queue=debug --user="$(id -un)" &&
	prints "" flux job cancel "$slow" &&
	test_expect_code 143 flux job status "$slow"
'

test_expect_success 'StreamFlow' '
	echo given >stream.in &&
	id=$(printf "#!/bin/sh\ncat; echo bad >&2; exit 3\n" |
		flux batch --cwd "$PWD" --input stream.in --output stream.out \
			--error stream.err --nodes 1 --time-limit 01:02:03) &&
	test_expect_code 3 flux job attach "$id" &&
	prints 3 flux jobs --no-header -o {returncode} "$id" &&
	prints 3723.0 field {duration} "$id" &&
	prints given cat stream.out && grep -x bad stream.err &&
	one=$(occupy) && two=$(flux submit --urgency=hold true) &&
	prints "$two $one" flux jobs --no-header --filter=pending,running -o "{id}" &&
	flux job cancel "$one" "$two" && eventually no_jobs &&
	prints -128 flux jobs --no-header -o {returncode} "$two"
'

test_expect_success 'StreamFlow: the options that it passes through' '
	printf "#!/bin/sh\ntrue\n" | flux batch --dry-run --begin-time +1h \
		--broker-opts=-Sa=b --cores-per-slot 2 --dependency afterany:f2 \
		--env A=1 --env-file /dev/null --env-remove HOME --exclusive --flags debug \
		--gpus-per-slot 1 --job-name x --label-io --nodes 1 --nslots 2 \
		--queue debug --requires big --rlimit nofile=99 --setattr a=b \
		--setopt c=d --signal USR1@1m --taskmap block --unbuffered --urgency 3 >spec &&
	prints "x debug b d 99 1" jq -r ".attributes.system | .job.name, .queue, .a,
		.shell.options.c, .shell.options.rlimit.nofile, .environment.A" spec
'

test_expect_success 'pysqa' '
	first=$(flux submit --urgency=hold true) &&
	script pysqa.sh <<-END &&
		# flux: --job-name=pysqa
		# flux: --env=CORES=2
		# flux: --output=time.out
		# flux: --error=error.out
		# flux: --nslots=2
		# flux: --time-limit=600s
		# flux: --dependency=afterok:$(flux job id "$first")
		flux run -n\$CORES echo ran
	END
	id=$(flux batch pysqa.sh | awk "END { print \$NF }") &&
	columns() {
		flux jobs -a --no-header | awk -v id="$id" "\$1 == id { print \$3, \$4, \$5 }"
	} &&
	prints "$(id -un) pysqa D" columns &&
	flux job urgency "$first" default && flux job status "$id" &&
	prints "$(id -un) pysqa CD" columns &&
	prints "ran ran" cat time.out &&
	id=$(flux batch --urgency=hold pysqa.sh) &&
	flux cancel "$(flux job id "$id")" && eventually no_jobs &&
	prints "$(id -un) pysqa CA" columns
'

test_expect_success 'Makeflow' '
	flux uptime && mkdir make && echo one >make/a && echo two >make/b &&
	flux archive remove -f &&
	flux archive create --append -C make a && flux archive create --append -C make b &&
	set -- flux submit --flags=waitable --nodes=1 --cores=2 &&
	id=$("$@" -o stage-in --gpus-per-node=1 \
		sh -c "cd \$FLUX_JOB_TMPDIR && cat a b >\"$PWD/made\"; exit 4" |
		flux job id --to=dec) &&
	test_expect_code 1 flux job wait >waited &&
	prints "$id" flux job id --to=dec "$(cat waited)" &&
	prints "one two" cat made &&
	flux jobs --json "$id" >json &&
	prints "true 4 1024 false" jq ".t_run >= .t_submit, .returncode, .waitstatus, .success" json &&
	id=$("$@" --gpus-per-node=0 sh -c "sleep 300" | flux job id --to=dec) &&
	flux job wait-event -q "$id" start && flux job kill -s SIGKILL "$id" &&
	test_expect_code 1 flux job wait "$id" && prints 137 field {returncode} "$id" &&
	id=$(occupy --flags=waitable) && flux job kill "$id" &&
	test_expect_code 1 flux job wait "$id" && prints 143 field {returncode} "$id"
'

test_expect_success 'hpc-connect' '
	script connect.sh <<-"END" &&
		#flux: --nodes=1
		#flux: --nslots=2
		#flux: --cores-per-slot=1
		#flux: --gpus-per-slot=0
		#flux: --time-limit=60s
		#flux: --output=connect.out
		#flux: --error=connect.err
		flux resource info
	END
	id=$(flux batch --job-name connect connect.sh) && flux job status "$id" &&
	flux jobs --json "$id" >json && prints "INACTIVE 0" jq -r ".state, .returncode" json &&
	prints "1 Node, 2 Cores, 0 GPUs" cat connect.out &&
	id=$(flux alloc --bg -N2) && uri=$(flux uri --remote "$id") &&
	prints "2 Nodes, 8 Cores, 4 GPUs" env FLUX_URI="$uri" flux resource info &&
	flux job kill "$id" && flux job wait-event -q "$id" clean
'

test_expect_success 'HPC-launcher' '
	prints "2 Nodes, 8 Cores, 4 GPUs" flux resource info &&
	prints_sorted "0/0/2/2/V:/ 1/0/2/2/V:/" flux run -N2 -n2 -u -onosetpgrp \
		--gpus-per-task=1 --exclusive --setattr=system.cwd=/ --env=K=V --time=5m \
		--job-name=launch --queue=debug --bank=guests sh -c \
		"echo \$FLUX_TASK_RANK/\$FLUX_TASK_LOCAL_ID/\$FLUX_JOB_SIZE/\$FLUX_JOB_NNODES/\$K:\$PWD" 2>err &&
	test_must_be_empty err &&
	script launch.sh <<-END &&
		# FLUX: -N2
		# FLUX: -n2
		# FLUX: -u
		# FLUX: -onosetpgrp
		# FLUX: --gpus-per-slot=1
		# FLUX: --exclusive
		# FLUX: --setattr=system.cwd="$PWD"
		# FLUX: --output=launch.out
		# FLUX: --error=launch.err
		# FLUX: --env=K=V
		# FLUX: --job-name=launch
		# FLUX: --queue=debug
		# FLUX: --bank=guests
		# FLUX: --dependency=afterok:$(flux job last)
		# FLUX: --time=5m
		echo \$K; flux hostlist local
	END
	id=$(flux batch launch.sh) && flux job status "$id" &&
	prints "V $(flux getattr hostlist)" cat launch.out &&
	prints "guests debug 300.0" field "{bank} {queue} {duration}" "$id"
'

test_expect_success 'MFC' '
	script mfc.sh <<-"END" &&
		# flux: -N 2
		# flux: -n 4
		# flux: --job-name="mfc"
		# flux: --output="mfc.out"
		# flux: --error="mfc.err"
		# flux: --time=01:00:00
		# flux: --exclusive
		# flux: --setattr=thp=always
		# flux: --bank=guests
		# flux: --queue=debug
		flux run --nodes=2 --ntasks=4 -o spindle.level=off --exclusive \
			--gpus-per-task 1 printenv CUDA_VISIBLE_DEVICES
	END
	id=$(flux batch mfc.sh) && flux job status "$id" &&
	prints "mfc 3600.0" field "{name} {duration}" "$id" &&
	prints "\"always\"" asked .thp "$id" &&
	same "$(wc -l <mfc.out)" 4
'

test_expect_success 'Maestro' '
	prints_sorted "0 0 1 1" flux run -n 4 -N 2 -c 2 -g 1 \
		-o gpu-affinity=per-task,pmi=simple,pmix,site=a,b=c printenv CUDA_VISIBLE_DEVICES &&
	prints "[\"simple,pmix\",\"a,b=c\"]" \
		asked ".shell.options | [.pmi, .site]" "$(flux job last)" &&
	test_expect_code 5 flux run -n 1 -N 1 -c 1 sh -c "exit 5"
'

test_expect_success 'Merlin' '
	flux resource info | grep -w Nodes &&
	same "$(flux version | grep -Eo "[0-9]+\.[0-9.]+" | head -n1)" 0.88.0 &&
	flux alloc -o pty -N 2 --exclusive --job-name=merlin \
		flux exec /bin/sh -c "flux run flux getattr instance-level" >out &&
	same "$(tr -d "\r" <out | joined)" "1 1" &&
	prints_sorted "0 1" flux start -s2 flux exec /bin/sh -c "flux getattr rank"
'

test_expect_success 'ATS' '
	flux -V | grep -E "^commands:[[:space:]]+0\.88\.0$" &&
	test -f "$(flux config builtin python_path)/flux/job/__init__.py" &&
	flux alloc -N 2 -n 8 -t 10m --exclusive --conf=resource.rediscover=true \
		--setattr=gpumode=CPX --output=ats.out \
		flux run -t30s --requires=-rank:0 -N1 --exclusive -n2 -c2 -g1 --job-name ats \
		flux getattr rank &&
	same "$(tr -d "\r" <ats.out | joined)" "1 1" &&
	flux run -N2 flux start -o,-S,log-filename=ats.log flux logger -s emerg noted &&
	grep noted ats.log
'

test_expect_success 'Pavilion' '
	script pavilion.sh <<-"END" &&
		#flux: --job-name="pav test"
		#flux: --exclusive
		#flux: -q debug
		#flux: --requires=big
		#flux: -t 10
		#flux: --nodes 2
		flux run -x -N 2 -n 4 sh -c "exit \$FLUX_JOB_SIZE"
	END
	id=$(flux batch pavilion.sh) && test_expect_code 4 flux job status "$id" &&
	prints "pav test debug 600.0" field "{name} {queue} {duration}" "$id"
'

test_expect_success 'Benchpark' '
	script bench.sh <<-"END" &&
		# flux: -n 4
		# flux: -N 2
		# flux: --exclusive
		# flux: -g=1
		# flux: -t 10m
		flux run -n 4 -N 2 --exclusive -g=1 printenv CUDA_VISIBLE_DEVICES
	END
	id=$(flux batch bench.sh) && flux job status "$id" &&
	same "$(joined <"flux-$id.out")" "0,1 0,1 0,1 0,1"
'

test_expect_success 'RADIUSS shared CI' '
	id=$(flux alloc -n1 flux --parent alloc --exclusive --time-limit=15m --nodes=1 \
		-o per-resource.count=2 --job-name=radiuss --bg) &&
	prints "$id" flux jobs --name=radiuss -n -o "{id}" &&
	echo "flux getattr instance-level; exit 6" | script ci.sh &&
	inner=$(flux proxy "$id" flux batch -o output.stdout.type=kvs --nodes=1 \
		--begin-time=+0.1s ./ci.sh) &&
	test_expect_code 6 flux proxy "$id" flux watch "$inner" >out &&
	prints 2 cat out &&
	prints 2 flux proxy "$id" flux getattr size &&
	flux cancel "$id" && eventually no_jobs
'

test_expect_success 'BLT and CTest, with an srun that wraps flux run' '
	echo "exec flux run \"\$@\"" | script srun &&
	prints_sorted "0 1 2" ./srun -n 3 printenv FLUX_TASK_RANK &&
	test_expect_code 3 flux run -t15m -n1 --queue debug \
		./srun -n 2 sh -c "exit \$((FLUX_JOB_SIZE + 1))"
'

test_expect_success 'executorlib' '
	prints "2 2" flux run -n 2 printenv PMI_SIZE &&
	prints "2 2" flux run -o pmi=simple -n 2 printenv PMI_SIZE &&
	prints_sorted "0 1" flux run -o pmi=pmix -n 2 printenv PMIX_RANK
'

test_expect_success 'Parsl' '
	echo "import flux; print(flux.Flux().attr_get(\"size\"))" >manager.py &&
	prints 1 flux env flux start python3 manager.py
'

test_expect_success 'RADICAL' '
	flux --version | grep -F 0.88.0 &&
	prints "$(realpath -s "$(flux config builtin python_path)")/flux/__init__.py" \
		flux python -c "import flux; print(flux.__file__)" &&
	flux run -N2 flux start bash -c \
		"echo FLUX_URI=\$FLUX_URI && flux resource list && sleep 0" >out &&
	head -n1 out | grep "^FLUX_URI=local:///" && grep -E "free +big +2 " out
'

test_done
