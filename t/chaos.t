#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
# `make check-chaos` runs this with more jobs and other seeds.
test_description='Jobs under random faults, audited afterwards'
cluster=5
. "$(dirname "$0")/cluster.sh"

# Sanitizers make a job several times dearer.
jobs=5000
! grep -q __asan_init "$flux" || jobs=2000

# chaos FAULTS: in a new folder, which is also where any litter would be.
chaos() {
	cd "$(mktemp -d "$test_scratch/XXXXXX")" && mkdir tmp || return
	TMPDIR=$PWD/tmp chaos.py "$1" --seed="$seed" --jobs="${CHAOS_JOBS:-$jobs}" ||
		{ tail ./*.log && return 1; }
	eventually nothing_left
}

for seed in ${CHAOS_SEEDS:-1}; do
	test_expect_success CLUSTER "seed $seed: restarts of rank 0 and short cuts harm no job" '
		chaos harmless
	'
	test_expect_success CLUSTER "seed $seed: nor does any fault lose or repeat one" '
		chaos harmful
	'
done

test_done
