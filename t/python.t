#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='The flux package for Python, and flux python'
. "$(dirname "$0")/lib.sh"
rerun_inside -s2

for part in formats handle watchers jobs executor clients; do
	test_expect_success "the checks in t/python/$part.py pass" '
		PYTHONPATH=$test_source/python timeout 120 flux python -m unittest -v $part
	'
done

test_expect_success 'flux python passes on arguments, PYTHONPATH and the exit code' '
	ours=$(flux config builtin python_path) &&
	prints "$ours" flux python --get-path &&
	prints "$ours:/mine --help" env PYTHONPATH=/mine flux python -c "
import os, sys
print(os.environ[\"PYTHONPATH\"], sys.argv[1])" --help &&
	test_expect_code 7 flux python -c "raise SystemExit(7)"
'

test_expect_success 'flux env puts the package on PYTHONPATH, once; flux start does not' '
	ours=$(flux config builtin python_path) &&
	prints "$ours:/mine" env PYTHONPATH=/mine flux env flux env printenv PYTHONPATH &&
	prints "$ours" sh -c "unset PYTHONPATH; $(env -u PYTHONPATH flux env); printenv PYTHONPATH" &&
	prints /mine env PYTHONPATH=/mine flux start printenv PYTHONPATH
'

test_expect_success 'the example in doc/python.md runs' '
	sed -n "/^...python$/,/^...$/{//!p}" "$test_source/../doc/python.md" >example.py &&
	prints "0 2 0 4 0 6" flux python example.py
'

test_expect_success 'a program that ends waits for the jobs of its executor' '
	flux python - <<-"END" &&
		import os, flux.job
		spec = flux.job.JobspecV1.from_command(["touch", "made"], cwd=os.getcwd())
		flux.job.FluxExecutor().submit(spec)
	END
	test -f made
'

test_expect_success 'pip installs it, with its types and the version of Efflux' '
	cp -R "$(flux python --get-path)" source && chmod -R u+w source &&
	/usr/bin/python3 -m pip install --no-index --no-build-isolation \
		--no-cache-dir --no-compile --target=site ./source &&
	test -f site/flux/py.typed &&
	flux version | grep -F "$(echo site/efflux-* | sed "s/.*x-//; s/.dist-info//")" &&
	prints 2 env PYTHONPATH=site /usr/bin/python3 -c "
import flux.job, flux.kvs, flux.resource
print(flux.Flux().attr_get(\"size\"))"
'

test_expect_success 'pip installs it from a git URL' '
	mkdir -p "$test_scratch/repository/src/bindings" && (
		cd "$test_scratch/repository" &&
		cp -R "$(flux python --get-path)" src/bindings/python && chmod -R u+w src &&
		git init -q && git add . &&
		git -c user.name=test -c user.email=test@localhost commit -qm package
	) &&
	/usr/bin/python3 -m pip install --no-index --no-build-isolation \
		--no-cache-dir --no-compile --target=cloned \
		"git+file://$test_scratch/repository#subdirectory=src/bindings/python" &&
	diff -r site/flux cloned/flux
'

test_done
