#!/bin/sh
# shellcheck disable=SC2016,SC2119 source-path=SCRIPTDIR
test_description='Files that a jobspec carries'
. "$(dirname "$0")/lib.sh"
rerun_inside

# with_files SCRIPT: runs it in the job's folder, with the files on stdin.
with_files() {
	id=$(submit-files.py "$1") && flux job attach "$id" </dev/null
}

# is_refused PATTERN JSON
is_refused() {
	echo "$2" | test_must_fail with_files "echo ran" >out 2>&1 &&
		cat out >&4 && grep -- "$1" out && ! grep -x ran out
}

test_expect_success 'each encoding gives its bytes' '
	with_files "cat text; od -An -tx1 a/b/binary; cat json; echo; wc -c <hole" \
		>out <<-\END &&
	{"text": {"mode": 33188, "encoding": "utf-8", "data": "caf\u00e9\n"},
	 "a/b/binary": {"mode": 33188, "encoding": "base64", "data": "AP8="},
	 "json": {"mode": 33188, "data": {"x": [1]}},
	 "hole": {"mode": 33188, "size": 5000}}
	END
	prints "café  00 ff {\"x\":[1]} 5000" cat out
'

test_expect_success 'a list keeps modes, times, folders and links' '
	with_files "./link; stat -c \"%a %Y\" bin/tool; stat -c %a bin" >out <<-\END &&
	[{"path": "bin/tool", "mode": 33279, "mtime": 1000,
	  "encoding": "utf-8", "data": "#!/bin/sh\necho hi\n"},
	 {"path": "bin", "mode": 16872},
	 {"path": "link", "mode": 41471, "data": "bin/tool"}]
	END
	prints "hi 777 1000 750" cat out
'

test_expect_success 'the next job does not find them' '
	prints "" flux run sh -c "ls -A \$FLUX_JOB_TMPDIR"
'

test_expect_success 'no file lands outside the folder of the job' '
	mkdir outside &&
	file="{\"mode\": 33188, \"size\": 0}" &&
	is_refused "must stay inside" "{\"$PWD/outside/x\": $file}" &&
	is_refused "must stay inside" "{\"a/../../x\": $file}" &&
	is_refused "out is a link" "{\"out\": {\"mode\": 41471,
		\"data\": \"$PWD/outside\"}, \"out/x\": $file}" &&
	is_refused "File exists" "{\"out\": {\"mode\": 41471,
		\"data\": \"$PWD/outside/x\"}, \"./out\": $file}" &&
	prints "" ls -A outside
'

test_expect_success 'a malformed file fails the job, naming it' '
	is_refused "file .x.: its data is not base64" \
		"{\"x\": {\"mode\": 33188, \"encoding\": \"base64\", \"data\": \"?\"}}" &&
	is_refused "not .blobvec." \
		"{\"x\": {\"mode\": 33188, \"encoding\": \"blobvec\", \"data\": []}}" &&
	is_refused "not that of a file" "{\"x\": {\"mode\": 4516}}" &&
	is_refused "malformed file.*mode" "{\"x\": {}}"
'

test_done
