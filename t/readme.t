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

test_expect_success 'the README can be followed, and its day ends as it says' '
	follow "$top/README.md" && out=README.md/out &&
	same "$(grep -c " sim  *CD " $out) $(grep -c " sim  *F " $out)" "3 1" &&
	grep " plot  *F " $out && grep "has failed: dependency .* never" $out &&
	test -e README.md/sim.4.out
'

test_expect_success 'so can the guide from Slurm, with its tables' '
	follow "$top/doc/from-slurm.md" &&
	has_lines 8 from-slurm.md/job.out && prints 8 cat from-slurm.md/out.8
'

test_expect_success 'and the guide from mpirun, which draws what it shows' '
	follow "$top/doc/from-mpirun.md" &&
	sed -n "/^RANK/,+4p" "$top/doc/from-mpirun.md" >expected &&
	sed -n "/^RANK/,+4p" from-mpirun.md/out | test_cmp expected -
'

test_expect_success 'and the guide from flux-core' '
	follow "$top/doc/from-flux-core.md" && grep "</svg>" from-flux-core.md/day.svg
'

test_expect_success 'the script of doc/nesting.md runs its jobs' '
	follow "$top/doc/nesting.md" &&
	grep -F "8*[simulate:CD]" nesting.md/out && prints 8 cat nesting.md/result.8
'

for page in $(cd "$top" && grep -lx '# EXAMPLES' doc/man/*.1.md); do
	test_expect_success "the examples in $page work" 'follow "$top/$page"'
done

test_expect_success 'an example that does not work is noticed' '
	mkdir pages &&
	printf "| A | Efflux |\n| a | \`flux jobs --al\` |\n| b | \`flux jobs\` |\n" >pages/bad.md &&
	! follow "$PWD/pages/bad.md" && grep "unknown option .--al" bad.md/err
'

test_expect_success 'every relative link leads to a file, and to its heading' '
	"$test_source/lib/broken-links.py" "$top"/*.md "$top"/doc/*.md "$top"/doc/man/*.md
'

test_expect_success 'one that does not is noticed' '
	printf "# A \`b\`\n[1](#a-b) [2](#c) [3](gone.md) [4](bad.md)\n" >pages/links.md &&
	! "$test_source/lib/broken-links.py" pages/links.md >out &&
	prints "pages/links.md: #c pages/links.md: gone.md" cat out
'

test_expect_success 'the README names every page in doc' '
	for page in "$top"/doc/*.md; do
		grep -qF "(doc/${page##*/})" "$top/README.md" || same "$page" listed || return
	done
'

test_done
