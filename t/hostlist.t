#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='flux hostlist'
. "$(dirname "$0")/lib.sh"
rerun_inside -s3 --test-hosts="n[0-2]"

test_expect_success 'lists are joined, expanded and counted' '
	prints "n[3,1-2,2]" flux hostlist n3 "n[1-2]" n2 &&
	prints "n08 n09 n10" flux hostlist -e "n[08-10]" &&
	prints "a:b" flux hostlist -ed: a,b &&
	flux hostlist -ed"\n" a,b >out && has_lines 2 out &&
	prints 0 flux hostlist -c ""
'

test_expect_success 'standard input is the default, however it was saved' '
	printf "\357\273\277n1 n2\r\n\r\nn[3-4]" | prints "n[1-4]" flux hostlist &&
	echo b | prints a,b,c flux hostlist a - c
'

test_expect_success 'sources combine as sets' '
	prints "n[1-2,10]" flux hostlist -u n10,n2 n1,n2 &&
	prints a,c flux hostlist -i c,a,b,a a,c,d c,b,a &&
	prints c,b,a flux hostlist -m c,a,b,a a &&
	prints a,c,d flux hostlist -X c,a,b b,d,a a &&
	refuses "only one of" flux hostlist -i -m a b
'

test_expect_success 'hosts are excluded, then sorted, limited and picked' '
	prints "n[1-2]" flux hostlist -x 0 -S n3,n2,n1 &&
	prints n2 flux hostlist -x "n[1,7]" n1,n1,n2 &&
	prints "n[3-4]" flux hostlist -L2 -S n5,n4,n3 &&
	prints "n[3-4]" flux hostlist -L -2 "n[0-4]" &&
	prints "n[1,3]" flux hostlist -n 1,3 "n[0-4]" &&
	prints n1 flux hostlist -L2 -n-1 "n[0-4]" &&
	prints n0 flux hostlist -n-5 "n[0-4]" &&
	refuses "out of range" flux hostlist -n5 "n[0-4]" &&
	refuses "out of range" flux hostlist -n-6 "n[0-4]" &&
	refuses "out of range" flux hostlist -n-0 ""
'

test_expect_success '--find gives indices, and --quiet only a status' '
	prints "3 1" flux hostlist -F n3,n1 "n[0-4]" &&
	refuses "host .x. not found" flux hostlist -F n1,x n1 &&
	prints "" flux hostlist -q a &&
	test_expect_code 1 flux hostlist -qi a b
'

test_expect_success 'a bad or huge list is refused' '
	refuses "not a list of hosts" flux hostlist "n[1-" &&
	refuses "too many" flux hostlist -e "n[0-99999999999999]"
'

test_expect_success 'an instance and its jobs are sources' '
	prints "n[0-2]" flux hostlist instance &&
	prints "n[0-2]" flux hostlist -l &&
	first=$(occupy -N1 -x) &&
	prints "n[1-2] n[1-2]" flux run -N2 flux hostlist local &&
	prints "n[1-2]" flux hostlist -m instance $first &&
	prints "" flux hostlist $(flux submit -N3 true) &&
	cancel_all
'

test_expect_success 'a drained node is not available' '
	flux resource drain 1 &&
	prints "n[0,2]" flux hostlist avail
'

test_expect_success 'a name that could be a job id needs --fallback' '
	refuses "job foo1 not found.*--fallback" flux hostlist foo1 &&
	prints "foo[1-2]" flux hostlist -f foo1 foo2 &&
	prints foo1 env -u FLUX_URI flux hostlist -f foo1
'

test_done
