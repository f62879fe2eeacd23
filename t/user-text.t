#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='What users write cannot control a terminal that shows it'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

# ESC [, its one-character form, a title, CR and a newline.
bad=$(printf 'bad\033[2J\302\2332J\033]0;x\007\r\nline')
export bad

# harmless ARG...: `flux ARG...` shows the text, without its controls.
harmless() {
	flux "$@" >shown 2>&1
	if grep -aq bad shown &&
		! LC_ALL=C grep -aPq '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|^line' shown; then
		return
	fi
	echo "flux $*:" >&4
	cat -v shown >&4
	return 1
}

test_expect_success 'job names, folders and commands' '
	mkdir "$bad" &&
	id=$(flux submit --wait --job-name="$bad" --cwd="$bad" true "$bad") &&
	harmless jobs -a &&
	harmless jobs -ao "{name} {name!r} {cwd}" &&
	harmless jobs --json $id &&
	harmless pstree -a &&
	harmless pgrep -a -o {name} bad &&
	harmless job info $id jobspec &&
	harmless run --dry-run "$bad" &&
	harmless bulksubmit --dry-run echo {} ::: "$bad" &&
	harmless run "$bad" &&
	harmless exec -n -r1 "$bad" &&
	harmless run --cwd="/no/$bad" true &&
	harmless run --output="/no/$bad" true
'

test_expect_success 'memos, and the types and notes of exceptions' '
	id=$(flux submit --flags=waitable --urgency=hold true) &&
	flux job memo $id "a=$bad" "$bad=1" &&
	harmless jobs -o "{annotations} {user} {user.a}" $id &&
	flux cancel -m "$bad" $id &&
	harmless jobs -o "{exception.note} {inactive_reason} {contextual_info}" $id &&
	harmless job eventlog $id &&
	harmless job eventlog --format=json $id &&
	harmless job info $id eventlog &&
	harmless job wait-event -v $id clean &&
	harmless job attach -E $id &&
	harmless job status -v $id &&
	harmless job status --json $id &&
	harmless job why $id &&
	harmless job wait $id &&
	harmless watch $id
'

test_expect_success 'drain reasons' '
	flux resource drain 1 "$bad" &&
	id=$(flux submit --requires=rank:1 true) &&
	harmless resource drain &&
	harmless resource status -o "{ranks} {reason}" &&
	harmless job why $id &&
	flux resource undrain 1
'

test_expect_success 'queue messages' '
	flux queue stop -m "$bad" &&
	id=$(flux submit true) &&
	harmless job why $id &&
	flux queue disable -m "$bad" &&
	harmless queue status &&
	harmless submit true &&
	flux queue enable && flux queue start
'

test_expect_success 'log lines and attributes' '
	flux logger "$bad" &&
	harmless dmesg &&
	harmless start flux logger --severity=err "$bad" &&
	harmless start -S"user.a=$bad" flux lsattr -v
'

test_expect_success 'KVS keys, links, namespaces and eventlogs' '
	flux kvs put "dir.$bad.$bad=$bad" && flux kvs link "$bad" dir.link &&
	harmless kvs ls -R dir &&
	harmless kvs dir -R dir &&
	harmless kvs get --treeobj dir.link &&
	harmless kvs get "$bad" &&
	flux kvs eventlog append log "$bad" "$(jq -nc "{(env.bad): env.bad}")" &&
	harmless kvs eventlog get log &&
	flux kvs namespace create "$bad" &&
	harmless kvs namespace list
'

test_expect_success 'the names of archived files' '
	flux archive create "$bad" &&
	harmless archive list
'

test_expect_success 'host names and properties' '
	echo "$bad" >hosts &&
	harmless hostlist "$bad" &&
	harmless start --hostfile=hosts true &&
	harmless start -s1 --test-hosts="$bad" flux overlay status &&
	harmless run --requires="host:$bad" true &&
	harmless run --requires="\"$bad\"" true
'

test_expect_success ROOT 'the name that the kernel has for a host' '
	unshare --uts sh -ec "
		printf \"bad\\033[2J\" >/proc/sys/kernel/hostname
		flux start sh -c \"flux overlay status; flux resource list
			flux run true; flux jobs -a; flux hostlist instance; true\"" >shown 2>&1 &&
	grep bad shown && ! grep "$(printf "\033")" shown
'

test_done
