#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='An installed copy, moved elsewhere'
. "$(dirname "$0")/lib.sh"

# Runs a command as a user that no passwd entry knows, without a home.
as_stranger() {
	setpriv --reuid=54321 --regid=54321 --clear-groups \
		env -u HOME -u USER -u LOGNAME TMPDIR="$PWD" "$@"
}

test_expect_success 'make install honours DESTDIR' '
	make -s -C "$EFFLUX_BUILD_DIR" install DESTDIR="$test_scratch/stage" &&
	staged=$(find "$test_scratch/stage" -path "*/bin/flux") &&
	mv "${staged%/bin/flux}" "moved copy" &&
	prefix="$PWD/moved copy" &&
	PATH=$prefix/bin:$test_source/lib:/usr/bin:/bin &&
	prints "x x" flux start -s2 flux run -N2 echo x
'

test_expect_success 'it uses its own broker, shell and initrc' '
	flux start flux run sh -c "
		readlink /proc/\$PPID/exe /proc/\$(flux getattr broker.pid)/exe
		flux getattr conf.shell_initrc" >out &&
	prints 3 grep -cF "$prefix/" out
'

test_expect_success 'its PMI libraries are found, where they shadow no others' '
	library=$(flux start flux run printenv FLUX_PMI_LIBRARY_PATH) &&
	same "${library%%/lib*/flux/libpmi.so}" "$prefix" &&
	test -f "$library" && test -f "${library%/*}/libpmi2.so"
'

test_expect_success 'it has every module of the Python package' '
	package=$(flux python -c "import flux; print(flux.__path__[0])") &&
	same "${package%/lib*/flux/python/flux}" "$prefix" &&
	diff -r -x __pycache__ "$test_source/../src/bindings/python/flux" "$package"
'

test_expect_success 'called through a link, it is the flux of its instance' '
	ln -s "$prefix/bin/flux" link &&
	prints "$prefix/bin/flux" env PATH=/usr/bin:/bin \
		./link start flux run sh -c "command -v flux"
'

test_expect_success 'a file in lua.d applies to every job' '
	site=$(dirname "$(flux start flux getattr conf.shell_initrc)")/lua.d &&
	mkdir -p "$site" &&
	echo "shell.setenv(\"SITE\", \"here\")" >"$site/site.lua" &&
	prints here flux start flux run printenv SITE
'

test_expect_success ROOT 'a uid with no passwd entry or HOME can do everything' '
	mkdir -m 777 open && (
		cd open &&
		prints "54321 54321 54321 54321 54321 54321" \
			as_stranger flux start -s2 -Sstatedir=state sh -ec "
				flux run -N2 id -u
				flux jobs -ano {username}
				flux exec id -u
				flux run flux start flux run id -u"
	)
'

test_expect_success ROOT 'a command of another user is refused' '
	start_instance &&
	refuses "ermission|permitted" \
		setpriv --reuid=54321 --regid=54321 --clear-groups flux getattr rank
'

test_expect_success 'a missing helper is named' '
	rm "$(find "$prefix" -name flux-shell)" &&
	refuses flux-shell flux start flux run true &&
	rm "$(find "$prefix" -name flux-broker)" &&
	refuses flux-broker flux start true
'

test_done
