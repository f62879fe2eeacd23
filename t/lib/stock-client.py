#!/usr/bin/env python3
"""stock-client.py CHECK: asks as flux-core 0.88's clients were seen to, with
FLUX_HANDLE_TRACE=1, and checks what they need of the answers."""
import base64
import errno
import json
import os
import sys

import wire

client = wire.Client()
ACTIVE, EVERY_STATE = 62, 126
COLUMNS = """name userid annotations result priority nnodes dependencies urgency
    queue t_cleanup duration nodelist state ntasks t_run""".split()


def submit(*command, ntasks=1, urgency=16, **options):
    """As `flux submit -u` does."""
    spec = wire.jobspec(*command)
    spec["resources"][0]["count"] = ntasks
    unbuffered = {"buffer": {"type": "none"}}
    spec["attributes"]["system"]["shell"] = {"options": {
        "output": {"stdout": unbuffered, "stderr": unbuffered,
                   "batch-timeout": 0.05},
        "input": {"batch-timeout": 0.0},
        "rlimit": {"core": 0}, **options}}
    body = {**wire.submission(spec), "urgency": urgency}
    return client.rpc("job-ingest.submit", body)["id"]


def watch(job, path):
    return client.send("job-info.eventlog-watch",
                       {"id": job, "path": path, "flags": 0},
                       flags=wire.STREAMING)


def wait_event(tag, name):
    while (event := json.loads(client.receive(tag)["event"]))["name"] != name:
        pass
    return event.get("context")


def output(tag):
    events = [json.loads(reply["event"]) for reply in client.rest_of_stream(tag)]
    assert events[0]["name"] == "header", events
    assert {event["name"] for event in events[1:]} == {"data"}, events
    return [(data["stream"], data["rank"], data["data"])
            for data in (event["context"] for event in events[1:])
            if "data" in data]


def listed(*terms):
    tag = client.send("job-list.list",
                      {"max_entries": 1001, "attrs": COLUMNS, "since": 0.0,
                       "constraint": {"and": terms}}, flags=wire.STREAMING)
    return [job["id"] for page in client.rest_of_stream(tag)
            for job in page["jobs"]]


def roles():
    for expected, topic, options in [
            (0, "config.get", {}),
            (errno.ENOSYS, "accounting.view_user", {}),
            (errno.ENOSYS, "accounting.view_user", {"rank": 1}),
            (errno.EHOSTUNREACH, "broker.ping", {"rank": 9}),
            (errno.EMSGSIZE, "broker.ping", {"route": [b"x\0"] * 1000})]:
        reply = client.next(wire.RESPONSE, client.send(topic, **options))
        assert (reply.number, reply.roles) == (expected, 1), reply


def run():
    job = submit("base64", ntasks=2)
    main, tasks = watch(job, "eventlog"), watch(job, "guest.exec.eventlog")
    shell = wait_event(tasks, "shell.init")
    printed = watch(job, "guest.output")
    for piece in [{"rank": "0", "eof": True},
                  {"rank": "1", "data": "/w==", "encoding": "base64"},
                  {"rank": "1", "eof": True}]:
        client.rpc(shell["service"] + ".stdin", {"stream": "stdin", **piece},
                   rank=shell["leader-rank"])
    assert output(printed) == [("stdout", "1", "/w==\n")]
    assert wait_event(main, "finish") == {"status": 0}


def taskmap():
    job = submit("true", ntasks=8, taskmap={"scheme": "cyclic", "value": ""})
    expected = {"taskmap": {"version": 1, "map": [[0, 2, 1, 4]]}}
    for _ in "live", "stored":
        start = wait_event(watch(job, "guest.exec.eventlog"), "shell.start")
        assert start == expected, start
        client.rest_of_stream(watch(job, "eventlog"))


def jobs():
    done, held = submit("false"), submit("sleep", "300", urgency=0)
    client.rest_of_stream(watch(done, "eventlog"))
    assert listed({"userid": [os.getuid()]}, {"states": [ACTIVE]}) == [held]
    assert listed({"ranks": ["0-1"]}, {"name": ["false"]},
                  {"states": [EVERY_STATE]}) == [done]
    job = client.rpc("job-list.list-id", {"id": held, "attrs": COLUMNS})["job"]
    assert (job["name"], job["state"], job["priority"]) == ("sleep", 8, 0), job
    stats = client.rpc("job-list.job-stats", {})
    assert stats.keys() == {"job_states", "successful", "failed", "canceled",
                            "timeout", "inactive_purged", "queues"}, stats
    assert stats["job_states"]["sched"] == 1, stats
    client.rpc("job-manager.raise", {"id": held, "type": "cancel", "severity": 0})


def cancel():
    job = submit("true", urgency=0)
    everything = {"userid": os.getuid(), "states": ACTIVE, "severity": 0,
                  "type": "cancel"}
    for dry_run in True, False:
        reply = client.rpc("job-manager.raiseall",
                           {"dry_run": dry_run, **everything})
        assert (reply["count"], reply["errors"]) == (1, 0), reply
    assert wait_event(watch(job, "eventlog"), "exception")["type"] == "cancel"


def resources():
    assert client.rpc("config.get") == {}
    status = client.rpc("resource.sched-status", rank=0)
    assert status.keys() == {"all", "down", "allocated"}, status
    assert status["all"]["execution"]["R_lite"] == [
        {"rank": "0-1", "children": {"core": "0-3"}}], status


def kvs():
    # Its bindings hash an empty directory themselves, to name a new root.
    assert client.rpc("attr.get", {"name": "content.hash"})["value"] == "sha1"
    client.rpc("kvs.namespace-create", {
        "namespace": "n", "owner": os.getuid(), "flags": 0,
        "rootref": "sha1-c0a9faf907dda6216fd73bf81d0b3b21a1a8cb91"})
    tag = client.send("kvs-watch.lookup",
                      {"key": "a", "namespace": "n", "flags": 204},
                      flags=wire.STREAMING)
    value = {"ver": 1, "type": "val", "data": base64.b64encode(b"1").decode()}
    reply = client.rpc("kvs.commit", {
        "namespace": "n", "flags": 0,
        "ops": [{"key": "a", "flags": 0, "dirent": value}]})
    assert reply.keys() == {"rootref", "rootseq"}, reply
    assert client.receive(tag) == {"val": value}
    client.send("kvs-watch.cancel", {"matchtag": tag}, flags=wire.NORESPONSE)
    assert client.rest_of_stream(tag) == []


globals()[sys.argv[1]]()
