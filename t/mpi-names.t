#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Published names, and connections between MPI jobs'
program=mpi-dynamic
. "$(dirname "$0")/mpi.sh"

# serve OPTION... COMMAND...: the job fills its broker, so that the next is on
# the other.
serve() {
	id=$(flux submit -t40s -N1 -x "$@") && eventually test -e published
}

feature 'Publish and look up' yes '
	serve mpi-dynamic publish harbour &&
	prints harbour run mpi-dynamic lookup &&
	touch go &&
	prints "" flux job attach $id
'

feature 'Look up a missing name' error '
	prints refused run mpi-dynamic lookup
'

connect_jobs() {
	serve -n2 mpi-dynamic accept &&
		prints 3 run mpi-dynamic connect &&
		prints "3 3" flux job attach "$id"
}

feature 'Connect two jobs' yes '
	connect_jobs
' 'with OFI' '
	export MPIR_CVAR_CH4_NETMOD=ofi && connect_jobs
' no '
	prints refused run mpi-dynamic accept
'

test_done
