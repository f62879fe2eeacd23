#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='flux batch: scripts, directives and #SBATCH lines'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3

# script LINE...: writes job.sh.
script() {
	printf '%s\n' '#!/bin/sh' "$@" >job.sh
}

# output_of ARGUMENT...: runs a batch job, and prints its output.
output_of() {
	rm -f out && flux batch --quiet --wait-event=clean --output=out "$@" && cat out
}

# planned FILTER ARGUMENT...: applies it to the jobspec's system attributes.
planned() {
	filter=$1 && shift &&
		flux batch --dry-run "$@" | jq -r ".attributes.system | $filter"
}

test_expect_success 'a script runs in an instance of its own, with its arguments' '
	script "echo \"\$1/\$2\" \$(flux getattr instance-level) \$(flux getattr size)" \
		"flux run -N2 echo x" "echo bad >&2" "exit 4" &&
	id=$(flux batch -N2 job.sh "a b" -n) &&
	test_expect_code 4 flux job status $id &&
	prints "a b/-n 1 2 x x bad" head -n4 flux-$id.out &&
	prints "job.sh 2 8" field "{name} {nnodes} {ncores}" $id
'

test_expect_success 'it is copied at submission, and need not be executable' '
	script "echo first" &&
	id=$(flux batch -n1 --urgency=hold --output=out job.sh) &&
	rm job.sh &&
	flux job urgency $id default &&
	flux job status $id &&
	prints first cat out
'

test_expect_success 'it may come from standard input, or be wrapped' '
	script "echo in\$1" &&
	prints in output_of -n1 <job.sh &&
	prints in1 output_of -n1 - 1 <job.sh &&
	echo "echo bare" | prints bare output_of -n1 --wrap &&
	prints "A b" output_of -n1 --wrap echo a "|" tr a A "; echo b" &&
	prints batch planned .job.name -n1 <job.sh &&
	prints echo planned .job.name -n1 --wrap echo a
'

test_expect_success 'it needs nothing of the environment' '
	prints 1 output_of -n1 --env="-*" --wrap flux getattr instance-level
'

test_expect_success 'slots have cores, and each node has one broker' '
	id=$(flux batch -N2 -n4 -c2 --output=out --wrap flux getattr size) &&
	flux job status $id &&
	prints 2 cat out &&
	prints 8 field {ncores} $id &&
	flux batch --dry-run -n2 -g3 --wrap true >spec &&
	prints 3 jq ".resources[0].with[1].count" spec
'

test_expect_success 'output and errors keep their order in one file' '
	script "for i in \$(seq 1 2 200); do echo \$i; echo \$((i + 1)) >&2; done" &&
	output_of -n1 job.sh >actual &&
	seq 200 | test_cmp - actual
'

test_expect_success 'output can be split, or kept for flux job attach' '
	script "echo one" "echo two >&2" &&
	prints one output_of -n1 --error=err job.sh &&
	prints two cat err &&
	for way in --output=none --output=kvs -ooutput.stdout.type=kvs; do
		id=$(flux batch -n1 $way job.sh) &&
		prints one flux job attach $id &&
		test ! -e flux-$id.out || return
	done
'

test_expect_success 'what cannot run is refused, with the reason' '
	refuses "size is missing" flux batch --wrap true &&
	refuses "above the slot count" flux batch -N3 -n2 --wrap true &&
	refuses "needs --nodes" flux batch -x -n2 --wrap true &&
	refuses "cannot open missing" flux batch -n1 missing &&
	refuses "standard input is empty" flux batch -n1 </dev/null &&
	echo true >bare &&
	refuses "bare does not start with .#!.*--wrap" flux batch -n1 bare &&
	refuses "task ranks" flux batch -n1 --input=0 --wrap true &&
	refuses "--dump is not supported" flux batch -n1 --dump --wrap true &&
	no_jobs
'

test_expect_success 'the output says if its interpreter is missing' '
	echo "#!/no/such/shell" >job.sh &&
	test_expect_code 127 output_of -n1 job.sh &&
	grep "interpreter is missing" out
'

test_expect_success 'and if its time ran out' '
	id=$(flux batch -N2 --output=out --wrap exec hold held) &&
	eventually has_lines 1 held &&
	flux job raise --type=timeout $id "time is up" &&
	test_expect_code 142 flux job status $id &&
	prints 1 grep -c "time is up" out
'

test_expect_success 'it finds the files that were added' '
	echo carried >data &&
	prints carried output_of -n1 --add-file=data --wrap cat "\$FLUX_JOB_TMPDIR/data"
'

test_expect_success '--conf and --broker-opts reach the brokers' '
	echo "site.a = 1" >site.toml &&
	script "# flux: --conf=site.toml --conf=\"\"\"" "# flux: [site]" \
		"# flux:   b = \"#x\"" "# flux: \"\"\"" "# flux: --broker-opts=-Sp=1,-Sq=2" \
		"flux config get site | jq -cS ." "flux getattr q" "flux getattr r" &&
	prints "{\"a\":3,\"b\":\"#x\"} 2 3" \
		output_of -n1 --conf=site.a=3 --broker-opts=-Sr=3 job.sh &&
	echo "[site" >site.toml &&
	refuses site.toml:1 flux batch -n1 job.sh
'

test_expect_success 'flags win over directives, and lists add up' '
	script "#flux: -N2 --job-name=\"my job\" # a note" "#flux: -t5 --env=A=1 --env=B=1" \
		"echo \$A \$B \$(flux getattr size)" &&
	id=$(flux batch -N1 --env=B=2 --output=out job.sh) &&
	flux job status $id &&
	prints "1 2 1" cat out &&
	prints "my job 300" field "{name} {duration:.0f}" $id
'

test_expect_success 'a mistake in a directive is named with its line' '
	script "#flux: -n1" "#flux: --job-nam=x" &&
	refuses "job.sh:3: unknown option.*did you mean .--job-name" flux batch job.sh &&
	script "#flux: -n1 -t soon" &&
	refuses "job.sh:2: --time-limit: .soon" flux batch job.sh &&
	script "#flux: -n1" ls "#flux: -x" &&
	refuses "standard input:4: .*ended at line 3" flux batch <job.sh &&
	script "#flux: -n1 --job-name=my job" &&
	prints my planned .job.name job.sh 2>err &&
	grep "job.sh:2: .*no effect from .job. on" err
'

test_expect_success 'a script saved on Windows runs' '
	printf "\357\273\277#!/bin/sh\r\n#flux: -n1\r\n#SBATCH -J w\r\necho hi\r\n" >job.sh &&
	prints hi output_of job.sh 2>err &&
	test_must_be_empty err &&
	prints w planned .job.name job.sh &&
	printf "\357\273\277echo hi\r\n" | prints hi output_of -n1 --wrap
'

test_expect_success 'other ways to save one are named' '
	printf "#!/bin/sh\recho hi\r" >job.sh &&
	refuses "carriage return" flux batch -n1 job.sh &&
	printf "#!/bin/sh\n" | iconv -t UTF-16 >job.sh &&
	refuses UTF-16 flux batch -n1 job.sh &&
	printf "#!/bin/sh\n#flux: -n1\r\n" >job.sh &&
	flux batch --dry-run job.sh >spec 2>err &&
	grep "job.sh:2: .*CRLF" err
'

test_expect_success 'bytes that are not UTF-8 arrive unchanged' '
	printf "#!/bin/sh\ncp \"\$0\" \"\$1\"; exit # caf\351\n\0\r\n\377" >job.sh &&
	copy=$(printf "caf\351") &&
	output_of -n1 job.sh "$copy" 2>err &&
	test_must_be_empty err &&
	cmp job.sh "$copy"
'

test_expect_success '#SBATCH lines are honoured, and the rest are named' '
	mkdir -p work &&
	first=$(flux submit --urgency=hold true) &&
	script "#SBATCH --nodes=2 --ntasks-per-node 2" "#SBATCH -J sim -t 1-00:05" \
		"#SBATCH -o %x-%j.out -e %x.err -D work -d afterok:$first" \
		"#SBATCH --mail-type=ALL -A lab" "flux getattr size; cat; echo bad >&2" &&
	id=$(flux batch job.sh 2>err) &&
	prints DEPEND field {state} $id &&
	flux job urgency $first default &&
	flux job status $id &&
	prints "2 bad" cat work/sim-$id.out work/sim.err &&
	prints "sim 86700 4" field "{name} {duration:.0f} {ncores}" $id &&
	has_lines 2 err &&
	grep "job.sh:5: #SBATCH --mail-type has no effect" err &&
	grep -e "-A (--account) has no effect" err
'

test_expect_success 'they bring the defaults of Slurm, but not its output file' '
	script "#SBATCH -t5" true &&
	id=$(flux batch ./job.sh) &&
	flux job status $id &&
	prints "job.sh 1" field "{name} {ncores}" $id &&
	test -f flux-$id.out
'

test_expect_success 'flux: lines and flags win over them' '
	script "#flux: --job-name=flux -t2" "#SBATCH -J slurm -t \$LIMIT -p debug -d afterok:1" &&
	prints "flux 180 debug singleton" planned \
		".job.name, .duration, .queue, .dependencies[].scheme" \
		-t3 --dependency=singleton job.sh
'

test_expect_success 'a partition is a queue, where there are any' '
	script "#SBATCH -p debug" "echo ran" &&
	prints ran output_of job.sh 2>err &&
	grep "job.sh:2: #SBATCH --partition has no effect" err &&
	prints debug flux start --conf=queues.debug={} sh -c \
		"flux jobs -no {queue} \$(flux batch --output=out job.sh)" &&
	refuses debug flux start --conf=queues.other={} flux batch job.sh
'

test_expect_success 'a mistake in one is named with its line' '
	script "#SBATCH -N two" &&
	refuses "job.sh:2: #SBATCH --nodes: .two" flux batch job.sh &&
	script "" "#SBATCH -t soon" &&
	refuses "job.sh:3: --time-limit: .soon" flux batch job.sh
'

# What workflow tools send

test_expect_success 'StreamFlow' '
	mkdir -p flow && echo fed >flow/in && script "cat; exit 3" &&
	id=$(flux batch --cwd="$PWD/flow" --input=in --output=out --error=err \
		--nodes=1 --time-limit=00:10:00 --unbuffered --label-io <job.sh) &&
	test_expect_code 3 flux job attach $id &&
	prints 3 flux jobs --no-header -o {returncode} $id &&
	prints "0: fed" cat flow/out
'

test_expect_success 'pysqa' '
	first=$(flux submit true) &&
	script "# flux: --job-name=py" "# flux: --env=CORES=2" "# flux: --output=py.out" \
		"# flux: --error=py.err" "# flux: --nslots=2" "# flux: --time-limit=60s" \
		"# flux: --dependency=afterok:$first" "echo \$CORES" &&
	flux job status $(flux batch job.sh) &&
	prints 2 cat py.out
'

test_expect_success 'hpc-connect' '
	script "#flux: --nodes=1" "#flux: --nslots=2" "#flux: --cores-per-slot=2" \
		"#flux: --gpus-per-slot=0" "#flux: --time-limit=60s" "#flux: --output=hc.out" \
		"#flux: --error=hc.out" "echo a; echo b >&2" &&
	id=$(flux batch --job-name hc job.sh) &&
	flux job status $id &&
	prints "hc 4" field "{name} {ncores}" $id &&
	prints "a b" cat hc.out
'

test_expect_success 'HPC-launcher and MFC' '
	mkdir -p launch &&
	script "# FLUX: -N2 -n2 -u -onosetpgrp --exclusive" \
		"# FLUX: --setattr=system.cwd=$(pwd | sed "s/ /\\\\ /g")/launch --env=K=V" \
		"# FLUX: --output=l.out --error=l.err --job-name=l --bank=b --time=2m" \
		"# FLUX: --setattr=thp=always" \
		"flux run --nodes=2 --ntasks=2 -o spindle.level=off --exclusive printenv K" &&
	id=$(flux batch job.sh) &&
	flux job status $id &&
	prints "V V" cat launch/l.out launch/l.err &&
	prints "b 120" field "{bank} {duration:.0f}" $id
'

test_expect_success 'Pavilion and Benchpark' '
	script "#flux: --job-name=\"pav test\"" "#flux: --exclusive" "#flux: --requires=rank:2" \
		"#flux: -t 1m" "#flux: --nodes 1" "flux run -x -N 1 -n 2 echo x" &&
	id=$(flux batch --output=out job.sh) &&
	flux job status $id &&
	prints "pav test 2" field "{name} {ranks}" $id &&
	script "# flux: -n 4" "# flux: -N 2" "# flux: --exclusive" "# flux: -g=1" "# flux: -t 5m" &&
	flux batch --dry-run job.sh >spec &&
	prints "2 true 2 1" jq ".resources[0] | .count, .exclusive, (.with[0] | .count, .with[1].count)" spec
'

test_expect_success 'a jobspec of flux-core, which runs flux broker' '
	flux batch --dry-run -N2 --output=out --wrap flux getattr size |
		jq ".tasks[0].command |= [\"flux\", \"broker\"] + .[1:]" >spec &&
	flux job status $(flux job submit spec) &&
	prints 2 cat out
'

test_done
