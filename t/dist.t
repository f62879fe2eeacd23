#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The lists that the tarball and the Debian package are made from'
. "$(dirname "$0")/lib.sh"
top=$(dirname "$test_source")

if test -e "$top/.git" && git -C "$top" rev-parse 2>/dev/null; then
	test_set_prereq CHECKOUT
fi

# If this fails, add the files that it names to a list in their local.mk.
test_expect_success CHECKOUT 'the tarball has what git has, and what autoreconf made' '
	make -s -C "$EFFLUX_BUILD_DIR" distdir distdir="$test_scratch/dist" &&
	git -C "$top" ls-files --cached --others --exclude-standard | sort >known &&
	git -C "$top" ls-files ":!.gitignore" | sort >tracked &&
	find "$test_scratch/dist" ! -type d -printf "%P\n" |
		grep -Evx "Makefile.in|aclocal.m4|configure|config/[^/]*" | sort >packed &&
	prints "" comm -23 tracked packed &&
	prints "" comm -13 known packed
'

test_expect_success 'debian/changelog has the version of Efflux' '
	prints "$(sed -n "s/^PACKAGE_VERSION = //p" "$EFFLUX_BUILD_DIR/Makefile")" \
		sed -n "1s/^efflux (\(.*\)).*/\1/p" "$top/debian/changelog"
'

test_expect_success 'debian/control asks for the libraries of scripts/packages' '
	prints_sorted "$(grep ^build "$top/scripts/packages" | grep -o "[^ ]*-dev" |
			grep -vx libc6-dev | joined)" \
		sed -n "s/^ \([^ ]*-dev\),$/\1/p" "$top/debian/control"
'

test_done
