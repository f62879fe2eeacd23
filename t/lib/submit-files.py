#!/usr/bin/env python3
"""submit-files.py SCRIPT: submits it with the RFC 37 archive on stdin."""
import json
import sys

import wire

spec = wire.jobspec("sh", "-ec", 'cd "$FLUX_JOB_TMPDIR"; ' + sys.argv[1])
spec["attributes"]["system"]["files"] = json.load(sys.stdin)
print(wire.Client().rpc("job-ingest.submit", wire.submission(spec))["id"])
