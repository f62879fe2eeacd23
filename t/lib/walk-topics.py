#!/usr/bin/env python3
"""walk-topics.py public|internal [SEED]: sends bad requests to every topic.

The topics come from the handler tables in the source, so a new one is walked
too.  Each request is a good one with one field missing or wrong.  It may
succeed or fail, but it must be answered.  This wrecks the instance's settings.
"""
import errno
import pathlib
import random
import re
import subprocess
import sys

import wire

SOURCE = pathlib.Path(__file__).parents[2] / "src"
ENTRY = re.compile(r'\{"([a-z-]+\.[a-z.-]+)",\s*(on_\w+)([^{}]*)\}')
NEVER_ANSWERED = {"job-io.credit", "rexec.credit", "rexec.write",
                  "kvs-watch.cancel"}
MISSING = object()
WRONG = [MISSING, None, True, -1, 0, 2**31 - 1, 2**63 - 1, -2**63, 1e300, "",
         "\033x", "0-2147483646", "é" * 700, [], [None], [[]], {}, {"": {}}]
NOT_OBJECTS = [None, b"\0", b"{\0", b"[]\0", b"\xff\xfe\0", b"{}", b"{}\0x",
               b'{"id":1e999}\0', b"[" * 10_000 + b"\0"]

client = wire.Client()


def flux(*args):
    return subprocess.check_output(["flux", *args], text=True).strip()


def handlers():
    """Yields each topic, its flags, and the text of the files that have it."""
    texts = [path.read_text() for folder in ("broker", "modules")
             for path in sorted((SOURCE / folder).rglob("*.c"))]
    for text in texts:
        for topic, function, flags in ENTRY.findall(text):
            yield topic, flags, text + "".join(
                other for other in texts if f"\nint {function}(" in other)


def good_fields():
    jobspec = wire.jobspec("true")
    jobspec["attributes"]["system"].update(
        constraints={"or": [{"ranks": ["0"]}, {"hostlist": ["a"]}]},
        dependencies=[{"scheme": "begin-time", "value": "1"}], retry=1,
        job={"name": "a"}, memory={"per-node": 1}, shell={"options": {}},
        placement={"map-by": "core"}, ensemble={"vary": [["system", "cwd"]]},
        raw={"command": {"0": "dHJ1ZQ=="}})
    return wire.submission(jobspec) | dict(
        jobspec=jobspec, cc="1-2", watch=True, urgency=0, all=True, name="a",
        value="a", force=True, topic="a", payload="YQ==", follow=True,
        attrs=["all"], max_entries=1, since=0, deltas=True, state=0, full=True,
        constraint={"and": [{"states": ["active"]}, {"t_run": [">1"]},
                            {"hostlist": ["a"]}, {"ranks": ["0"]}]},
        keys=["R", "eventlog"], path="eventlog", so_far=True, event="submit",
        page=0, window=1000, tail=1, bytes=1, matchtag=1, rows=1, columns=1,
        eof=False, tasks="0", type="a", severity=7, note="a", signum=28,
        last=False, dry_run=True, userid=0, states=0, memo={"a": {"b": 1}},
        updates={"attributes.system.duration": 1000}, age_limit=1e6, delay=0,
        num_limit=1000, batch=1, enable=True, start=True, reason="a", pid=0,
        targets="1", mode="update", rank=0, namespace="primary", owner=0,
        key="a", rootseq=0, nprocs=1, names={"a": "b"}, wait=0, timeout=1,
        world="a", worlds=["a"], task=0, meeting="a", shells=1, attempt=0,
        step=0, question="a", values={}, origins={},
        ops=[{"key": "a", "flags": 0, "dirent": {
            "ver": 1, "type": "dir", "data": {
                "b": {"ver": 1, "type": "val", "data": "YQ=="},
                "c": {"ver": 1, "type": "symlink",
                      "data": {"target": "a"}}}}}],
        cmd={"cmdline": ["true"], "env": {"PATH": "/bin"}, "cwd": "/"})


def spoiled(value):
    """Yields value with each of its parts, in turn, in each way wrong."""
    if isinstance(value, dict):
        for key in value:
            for wrong in (*WRONG, *spoiled(value[key])):
                yield {k: v for k, v in (value | {key: wrong}).items()
                       if v is not MISSING}
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for wrong in (*WRONG[1:], *spoiled(item)):
                yield [*value[:index], wrong, *value[index + 1:]]


def ask(topic, body, flags):
    tag = client.send(topic, body, flags=flags)
    if topic in NEVER_ANSWERED:
        client.rpc("broker.ping", {})
        return
    client.send(f"{topic}-cancel", {"matchtag": tag}, flags=wire.NORESPONSE)
    client.next(wire.RESPONSE, tag)
    client.unclaimed.clear()


def public(seed="1"):
    rng = random.Random(seed)
    jobs = [int(flux("job", "id", flux("submit", *options))) for options in (
        ["--wait", "true"], ["--urgency=0", "true"],
        ["--wait-event=start", "sleep", "300"])]
    good, count = good_fields(), 0
    for topic, flags, text in handlers():
        if "INTERNAL" in flags or topic == "shutdown.start":
            continue
        count += 1
        own = {key: good[key] for key in good if f'"{key}"' in text}
        bodies = [*NOT_OBJECTS, *({**good, "id": job} for job in jobs)]
        rest = {key: good[key] for key in good if key not in own}
        bodies += [{**rest, "id": rng.choice(jobs), **body}
                   for body in spoiled(own)]
        bodies += [good | body for body in spoiled({"id": 0})]
        for body in bodies:
            streams = "STREAMING" in flags or rng.random() < 0.2
            try:
                ask(topic, body, wire.STREAMING if streams else 0)
            except (AssertionError, OSError):
                print("no answer from", topic, "to", body, file=sys.stderr)
                raise
    assert count > 70, count


def internal():
    topics = [topic for topic, flags, _ in handlers() if "INTERNAL" in flags]
    assert len(topics) > 40, topics
    for topic in topics:
        got = client.errnum(topic, {}, rank=0, roles=wire.ANY)
        assert got == errno.EPERM, (topic, got)


globals()[sys.argv[1]](*sys.argv[2:])
