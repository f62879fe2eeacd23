#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The walk through the README'
. "$(dirname "$0")/lib.sh"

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
