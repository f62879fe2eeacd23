#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The examples and links in the documentation'
. "$(dirname "$0")/lib.sh"

top=${test_source%/*}
HWLOC_SYNTHETIC='package:2 core:4 pu:1'

# follow PAGE: runs its examples in order, in an instance and a folder of their
# own.  The folder, which is named after the page, has their output in "out".
follow() (
	mkdir "${1##*/}" && cd "${1##*/}" &&
		awk -f "$test_source/lib/examples.awk" "$1" >examples &&
		test -s examples || exit
	if grep -m1 -E '\$id\b|\bid=' examples | grep -qv '^ *id='; then
		sed -i '1i id=$(running_job)' examples
	fi
	timeout 60 flux start -s4 --test-hosts='node[0-3]' bash -c \
		'. "$0" && set -x; . ./examples' "$test_source/lib/example-setting.sh" \
		</dev/null >out 2>err || { tail -n 8 err >&4 && false; }
)

for page in $(cd "$top" && grep -lx '# EXAMPLES' doc/man/*.1.md); do
	test_expect_success "the examples in $page work" 'follow "$top/$page"'
done

test_expect_success 'a working day ends as it says' '
	sed -n "/^## A working day/,/^\`\`\`$/p" "$test_source/../README.md" |
		sed "1,/^\`\`\`sh/d; \$d" >day.sh &&
	flux start sh -e day.sh >out &&
	same "$(grep -c " sim  *CD " out) $(grep -c " sim  *F " out)" "3 1" &&
	grep " plot  *F " out && tail -1 out | grep "has failed: dependency .* never" &&
	test -e sim.4.out
'

test_expect_success 'so does the script of doc/nesting.md' '
	sed -n "/^#!/,/^\`\`\`/p" "$test_source/../doc/nesting.md" | sed "\$d" >sweep.sh &&
	ln -s /bin/echo simulate &&
	flux start -s2 "flux batch --wait-event=clean sweep.sh && flux pstree -a" >out &&
	grep -F "8*[simulate:CD]" out && prints 8 cat result.8
'

test_done
