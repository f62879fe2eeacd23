#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='flux mpirun over ssh, and under Slurm'
cluster='3 --ssh --slurm'
. "$(dirname "$0")/cluster.sh"

test "$(nproc)" -lt 2 || test_set_prereq TWO_CPUS
unset HWLOC_SYNTHETIC
printf '#!/bin/sh\necho $FLUX_TASK_RANK:$(hostname)\n' >where
chmod +x where

address_of() {
	awk -v host="$1" '$2 == host { print $1 }' /etc/hosts
}

test_expect_success CLUSTER 'mapping starts at the first host, wherever this one is' '
	prints_sorted "0:node2 1:node2 2:node0 3:node1" flux mpirun -H node2:2,localhost,node1 where &&
	echo in | prints "in" flux mpirun -H node1 cat &&
	prints_sorted "0:node2 1:node1" flux mpirun -H node2 where : -H node1 where &&
	eventually nothing_left
'

test_expect_success CLUSTER 'a remote task has our variables, and gives its status' '
	A="a b;\$c" prints "a b;\$c" flux mpirun -H node1 printenv A &&
	test_expect_code 7 flux mpirun -H node1 sh -c "exit 7"
'

test_expect_success CLUSTER 'a host that cannot be reached is named' '
	test_must_fail flux mpirun -H node1,nowhere true 2>err &&
	grep nowhere err && eventually nothing_left
'

# by_address KNOWN_HOSTS [SSH_OPTION]: a run on the address of node1.
by_address() {
	flux mpirun -H "$(address_of node1)" -mca plm_rsh_args \
		"-oUserKnownHostsFile=$test_scratch/$1 ${2-}" where 2>err
}

test_expect_success CLUSTER 'an address that ssh does not know is reached by its name' '
	prints 0:node1 by_address none && test ! -e "$test_scratch/none"
'

test_expect_success CLUSTER 'and so it is by flux start' '
	printf "%s\n" "$(address_of node0)" "$(address_of node1)" >addresses &&
	prints node1 flux start --hostfile addresses \
		--ssh="ssh -oUserKnownHostsFile=$test_scratch/none" flux exec -r1 hostname
'

test_expect_success CLUSTER 'but not if its key has changed, however quiet ssh is' '
	ssh-keygen -q -t ed25519 -N "" -f other &&
	echo "$(address_of node1) $(cat other.pub)" >"$test_scratch/changed" &&
	test_must_fail by_address changed && grep "verification failed" err &&
	ssh-keygen -q -H -f "$test_scratch/changed" &&
	test_must_fail by_address changed -oLogLevel=QUIET &&
	grep "cannot start a broker on $(address_of node1)" err
'

test_expect_success CLUSTER 'nor if the name is unknown too, or has another key' '
	test_must_fail by_address none -oGlobalKnownHostsFile=/dev/null &&
	grep "verification failed" err &&
	echo "node1 $(cat other.pub)" >"$test_scratch/wrong" &&
	test_must_fail by_address wrong -oGlobalKnownHostsFile=/dev/null &&
	grep "verification failed" err
'

test_expect_success CLUSTER 'in an instance, hosts go by name or by address' '
	prints_sorted "0:node2 1:node1" flux start --hostfile $hostfile \
		flux mpirun -H "NODE2,$(address_of node1)" where
'

test_expect_success CLUSTER,TWO_CPUS 'a batch script has the tasks of its allocation' '
	cat >script <<-\END &&
		#!/bin/sh
		flux mpirun where >all
		flux mpirun -np 1 -H node1 where >one
		flux mpirun -mca plm rsh -N 1 where >by-ssh
		flux mpirun --bind-to core grep Cpus_allowed_list /proc/self/status >cpus
		echo in | flux mpirun sh -c "cat; exit 4" >input || echo $? >status
		flux mpirun -np 1 printenv SLURM_JOB_ID SLURM_NODELIST >variables
		echo $SLURM_JOB_ID >id
	END
	sbatch --wait -w "node[0-1]" --ntasks-per-node=2 --output=log script;
	cat log &&
	prints_sorted "0:node0 1:node0 2:node1 3:node1" cat all &&
	prints 0:node1 cat one &&
	prints_sorted "0:node0 1:node1" cat by-ssh &&
	same "$(sort -u cpus | wc -l)" 2 &&
	prints 4 cat status &&
	test_cmp id variables
'

test_expect_success CLUSTER 'so has a shell of salloc, on a host outside it' '
	echo in | prints_sorted "0:node1 1:node2 in" \
		salloc -Q -w "node[1-2]" flux mpirun sh -c "cat; ./where"
'

test_expect_success CLUSTER,TWO_CPUS 'a task of srun, or a job of one node, has its own CPUs' '
	prints_sorted "0:node1 1:node1" srun -w node1 -n1 -c2 flux mpirun where &&
	prints_sorted "0:node1 0:node2" srun -w "node[1-2]" --mpi=pmi2 flux mpirun where &&
	sbatch --wait -w node2 -n2 --output=single --wrap "flux mpirun where" &&
	prints_sorted "0:node2 1:node2" cat single &&
	eventually nothing_left
'

test_done
