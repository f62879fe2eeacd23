#!/bin/sh
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
test_description='--help, flux help, and the pages behind them'
. "$(dirname "$0")/lib.sh"

pages=${test_source%/*}/doc/man
flux=$(command -v flux)
if test -e "$EFFLUX_BUILD_DIR/doc/man/flux.1"; then
	test_set_prereq PAGES
fi

# A man that names the file that it is given.
mkdir naming
printf '#!/bin/sh\necho "$2"\n' >naming/man
chmod +x naming/man

# walk WORD...: lists all that is below that command, and saves each --help.
walk() {
	"$@" --help >"help/$*" &&
		sed -n '/^Commands:/,/^$/s/^  \([^ ]*\) .*/\1/p' "help/$*" |
		while read -r name; do
			echo "$* $name" && walk "$@" "$name" || exit
		done
}

file_for() {
	PATH="$PWD/naming:$PATH" flux help "$@"
}

page_for() {
	file=$(file_for "$@") && echo "${file##*/}"
}

test_expect_success 'every command has --help, without an instance' '
	mkdir help && walk flux >commands &&
	grep -x "flux kvs eventlog get" commands &&
	while read -r command; do
		grep -q "^Usage: $command " "help/$command" || return
	done <commands
'

test_expect_success 'flux help alone lists the commands' '
	flux help | test_cmp help/flux -
'

test_expect_success 'every command refuses an unknown flag' '
	grep -vx -e "flux python" -e "flux broker" commands | while read -r command; do
		refuses no-such-flag $command --no-such-flag || exit
	done
'

# t/readme.t runs them.
test_expect_success 'every command that people type has examples' '
	prints_sorted "help/flux archive stage help/flux relay" \
		sh -c "grep -Lx Examples: help/* || :"
'

test_expect_success 'a subcommand has those that use it, as its page has them' '
	sed "1,/^Examples:/d" "help/flux job kill" >out &&
	grep -Fx "  # Pause a job, and then continue every job" out &&
	grep -Fx "  flux job kill --signal=STOP \$id" out &&
	! grep "flux job attach" out &&
	grep -F -- "--sep='\''\\0'\''" "help/flux bulksubmit" &&
	grep -F "flux cancel --states" "help/flux job cancel"
'

test_expect_success 'every command has a page, which flux(1) names' '
	for name in $(sed -n "s/^flux \([^ ]*\)$/\1/p" commands); do
		test -s "$pages/flux-$name.1.md" &&
		grep -qF "**flux-$name**(1)" "$pages/flux.1.md" ||
		same "$name has none" "" || return
	done
'

test_expect_success PAGES 'every page is built' '
	for page in "$pages"/*.md; do
		page=$(basename "$page" .md) && prints "$page" page_for "$page" || return
	done
'

test_expect_success PAGES 'every option is in its page, or one that it defers to' '
	while read -r command; do
		page=$(page_for $command) &&
		case $page in
		flux-submit.1 | flux-batch.1) also=flux-run.1 ;;
		flux-bulksubmit.1) also="flux-run.1 flux-submit.1" ;;
		flux-alloc.1) also="flux-run.1 flux-batch.1" ;;
		flux-pkill.1) also=flux-pgrep.1 ;;
		*) also= ;;
		esac &&
		for each in $page $also; do
			sed "/^# EXAMPLES/,\$d" "$pages/$each.md" || return
		done | grep -oE -- "--[a-z0-9-]+" >described
		sed -n "/^Options:/,/^$/s/^  .... *\(--[a-z0-9-]*\).*/\1/p" "help/$command" |
			grep -vxF -e --help -f described | sed "s/^/$command /"
	done <commands >undescribed &&
	test_must_be_empty undescribed
'

test_expect_success PAGES 'flux help finds the nearest page' '
	prints flux-run.1 page_for run &&
	prints flux-job-why.1 page_for job why &&
	prints flux-job.1 page_for job attach &&
	prints flux-kvs.1 page_for kvs eventlog get &&
	prints flux-cancel.1 page_for job cancel &&
	prints flux-run.1 page_for mini run &&
	prints flux-shell-options.7 page_for shell-options &&
	prints flux-shell-options.7 page_for flux-shell-options &&
	prints flux-config.1 page_for config &&
	prints flux-config.5 page_for config.5 &&
	prints flux-config-queues.5 page_for config queues &&
	prints flux.1 page_for flux
'

test_expect_success 'it answers a slip with what was meant' '
	refuses "did you mean .submit." flux help sumbit &&
	refuses "did you mean .attach." flux help job atach &&
	refuses "did you mean .shell-options." flux help shell-option &&
	refuses "flux cron. is not supported" flux help cron &&
	refuses "unknown command .\.\./flux" flux help ../flux &&
	refuses "unknown command .extra" flux help run extra
'

test_expect_success PAGES 'into a pipe, the page is plain text' '
	flux help job why | cat >out &&
	grep "^ *flux-job-why - say why" out && ! grep -q "[[:cntrl:]]" out &&
	flux help shell-io 2>err | cat >out && test_must_be_empty err
'

test_expect_success PAGES 'without man, it says so and shows --help' '
	PATH=/nowhere "$flux" help job kill >out 2>err &&
	test_cmp "help/flux job kill" out && grep "cannot run man" err &&
	refuses "cannot run man .*flux-shell-io.7" env PATH=/nowhere "$flux" help shell-io
'

test_expect_success PAGES 'an installed copy that was moved has its own pages' '
	make -s -C "$EFFLUX_BUILD_DIR" install-binPROGRAMS install-man DESTDIR="$test_scratch/stage" &&
	staged=$(find "$test_scratch/stage" -path "*/bin/flux") &&
	mv "${staged%/bin/flux}" "moved copy" &&
	PATH=$PWD/moved\ copy/bin:$PATH &&
	page=$PWD/moved\ copy/share/man/man1/flux-run.1 &&
	prints "$page" file_for run &&
	gzip "$page" && flux help run | grep "^ *flux-run - run a job"
'

test_expect_success PAGES 'without the page, it says so and shows --help' '
	rm -r "moved copy/share" &&
	flux help run >out 2>err &&
	test_cmp "help/flux run" out && grep "flux-run.1 is not in .*moved copy" err &&
	refuses "flux-shell-io.7 is not in" flux help shell-io
'

test_done
