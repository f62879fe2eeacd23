"""journal.py REQUEST COUNT: prints the journal, a line an event, until COUNT
jobs have ended after the backlog."""
import json
import sys

import wire

broker = wire.Client()
tag = broker.send("job-manager.events-journal", json.loads(sys.argv[1]),
                  flags=wire.STREAMING)
left, live = int(sys.argv[2]), False
while not live or left:
    entry = broker.receive(tag)
    if entry["id"] == -1:
        live = True
        print("live", flush=True)
    for event in entry["events"]:
        words = [entry["id"], event["name"]]
        if event["name"] == "submit":
            jobspec = entry["jobspec"]
            assert "environment" not in jobspec["attributes"]["system"]
            words += jobspec["tasks"][0]["command"]
        if event["name"] == "alloc":
            words.append(entry["R"]["execution"]["R_lite"][0]["rank"])
        print(*words)
        left -= live and event["name"] == "clean"
