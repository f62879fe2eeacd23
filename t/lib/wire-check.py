#!/usr/bin/env python3
"""wire-check.py CHECK [ARG...]: one check of the protocol, on $FLUX_URI."""
import base64
import errno
import json
import os
import random
import socket
import struct
import subprocess
import sys

import wire

client = wire.Client()
PUBLIC = """attr.get event.publish event.subscribe job-info.lookup
    job-ingest.submit job-ingest.ensemble job-list.list-id job-manager.raise
    job-manager.kill job-io.write rexec.kill""".split()


def client_of(rank):
    return wire.Client(
        client.rpc("attr.get", {"name": "local-uri"}, rank=rank)["value"])


def submit(*command):
    return client.rpc("job-ingest.submit",
                      wire.submission(wire.jobspec(*command)))["id"]


def event_names(replies):
    return [json.loads(reply["event"])["name"] for reply in replies]


def routes():
    size = int(client.rpc("attr.get", {"name": "size"})["value"])
    for source in range(size):
        sender = client_of(source)
        for target in range(size):
            reply = sender.rpc("attr.get", {"name": "rank"}, rank=target)
            assert reply["value"] == str(target), (source, target, reply)


def upstream():
    reply = client_of(3).rpc("attr.get", {"name": "rank"}, rank=3,
                             flags=wire.UPSTREAM)
    assert reply["value"] == "1", reply


def sizes():
    for size in [*range(235, 260), 65535, 65536, 3_000_000]:
        reply = client.rpc("broker.ping", {"pad": "x" * size}, rank=3)
        assert reply["pad"] == "x" * size, size


def pipelined():
    tags = [client.send("broker.ping", {"seq": i}, rank=i % 4)
            for i in range(200)]
    for i, tag in reversed(list(enumerate(tags))):
        reply = client.receive(tag)
        assert (reply["seq"], reply["rank"]) == (i, i % 4), reply


def split():
    other = wire.Client()
    for byte in wire.request("broker.ping", {"seq": 7}, tag=9):
        client.sock.sendall(bytes([byte]))
        other.rpc("broker.ping", {})  # so that the byte is read alone
    assert client.receive(9)["seq"] == 7


def noresponse():
    client.send("no.such", flags=wire.NORESPONSE)
    client.send("broker.ping", {}, flags=wire.NORESPONSE)
    client.rpc("broker.ping", {})
    assert not client.unclaimed, client.unclaimed


def identity():
    reply = client.rpc("broker.ping", {}, userid=4242, roles=wire.ANY)
    assert reply["userid"] == os.getuid(), reply
    assert reply["rolemask"] == 5, reply  # owner and local
    job = client.rpc("job-ingest.submit",
                     wire.submission(wire.jobspec("true"), userid=4242),
                     userid=4242)["id"]
    reply = client.rpc("job-list.list-id", {"id": job, "attrs": ["userid"]})
    assert reply["job"]["userid"] == os.getuid(), reply


def fails(name, topic, rank=wire.ANY):
    got = client.errnum(topic, {}, rank=int(rank))
    assert got == getattr(errno, name), errno.errorcode.get(got)


def stream():
    names = event_names(client.rest_of_stream(client.watch(submit("true"))))
    assert names == ("submit validate depend priority alloc start finish "
                     "release free clean").split(), names
    tag = client.send("job-info.eventlog-watch", {
        "id": submit("true"), "path": "eventlog", "flags": 0,
        "only": ["finish", "start", "absent"]}, flags=wire.STREAMING)
    assert event_names(client.rest_of_stream(tag)) == ["start", "finish"]


def cancel():
    job, leaf = submit("sleep", "300"), client_of(3)
    cancelled, kept = leaf.watch(job), leaf.watch(job)
    leaf.receive(cancelled)
    leaf.send("job-info.eventlog-watch-cancel", {"matchtag": cancelled},
              flags=wire.NORESPONSE)
    assert "clean" not in event_names(leaf.rest_of_stream(cancelled))
    client.rpc("job-manager.raise",
               {"id": job, "type": "cancel", "severity": 0})
    assert event_names(leaf.rest_of_stream(kept))[-1] == "clean"


def disconnect():
    job, leaf = submit("sleep", "300"), client_of(3)
    leaf.receive(leaf.watch(job))
    leaf.close()
    client.rpc("job-manager.raise",
               {"id": job, "type": "cancel", "severity": 0})
    assert event_names(client.rest_of_stream(client.watch(job)))[-1] == "clean"


def publish(sender, topic, payload=b"{}"):
    body = {"topic": topic, "flags": 0,
            "payload": base64.b64encode(payload).decode()}
    return sender.rpc("event.publish", body)["seq"]


def events():
    clients = [client_of(rank) for rank in range(4)]
    for each in clients:
        each.rpc("event.subscribe", {"topic": "test."})
    sent = []
    for rank, each in enumerate(clients):
        publish(each, "other.topic")
        topic, payload = f"test.{rank}", b"\xff\0%d" % rank
        sent.append((topic, payload, publish(each, topic, payload)))
    assert sent == sorted(sent, key=lambda event: event[2]), sent
    for each in clients:
        got = [each.next(wire.EVENT) for _ in sent]
        assert [(e.topic, e.body, e.number) for e in got] == sent, got


def unsubscribe():
    for topic in "a", "b":
        client.rpc("event.subscribe", {"topic": topic})
    client.rpc("event.unsubscribe", {"topic": "a"})
    for topic in "a", "b":
        publish(client, topic)
    assert client.next(wire.EVENT).topic == "b"
    assert client.errnum("event.unsubscribe", {"topic": "a"}) == errno.ENOENT


def impostor():
    """Of another client, a module and a broker."""
    victim = wire.Client()
    hop = victim.rpc("broker.ping", {})["route"].split("!")[0]
    tag = victim.send("kvs.barrier", {"name": "a", "nprocs": 2})
    for name in hop, "m0", "r1":
        got = client.errnum("kvs.disconnect", route=[name.encode()])
        assert got == errno.EPERM, (name, got)
    client.rpc("kvs.barrier", {"name": "a", "nprocs": 2}, route=[b"c0ffee"])
    victim.receive(tag)


def false_news():
    lie = {"ranks": "0"}
    client.rpc("event.subscribe", {"topic": "overlay.online"})
    client.send("overlay.online", lie, kind=wire.EVENT, roles=wire.ANY)
    client.rpc("event.publish", {
        "topic": "overlay.online",
        "payload": base64.b64encode(json.dumps(lie).encode()).decode()},
        roles=wire.ANY)
    for _ in range(2):
        client.next(wire.EVENT)


def payloads():
    bodies = [None, b"\0", b"{\0", b"[]\0", b"\xff\xfe\0", b"{}", {},
              b"[" * 100_000 + b"\0",
              {"id": "x", "name": 1, "J": 1, "topic": 1, "jobspec": 1},
              {"J": "a.b.c", "urgency": 16, "flags": 0}]
    for topic in PUBLIC:
        for body in bodies:
            got = client.errnum(topic, body)
            assert got not in (0, errno.ENOSYS), (topic, str(body)[:40], got)


def jobspecs():
    good = wire.jobspec("true")
    for change, word in [({"version": 99}, b"version"),
                         ({"resources": []}, b"resources"),
                         ({"tasks": []}, b"task"),
                         (wire.jobspec(), b"command")]:
        tag = client.send("job-ingest.submit", wire.submission(good | change))
        response = client.next(wire.RESPONSE, tag)
        assert response.number and word in response.body, response


def environments():
    jobspec = wire.jobspec("true")
    jobspec["attributes"]["system"]["environment"] = True
    head = json.dumps({"jobspec": jobspec}).encode() + b"\0"

    def stored(job):
        text = client.rpc("job-info.lookup", {"id": job, "keys": ["jobspec"],
                                              "flags": 0})["jobspec"]
        return json.loads(text)["attributes"]["system"]["environment"]

    for value in "aabab":
        for _ in range(2):
            job, = client.rpc("job-ingest.ensemble",
                              head + json.dumps({"A": value}).encode())["ids"]
            assert stored(job) == {"A": value}
        if value == "b":  # one that comes in its jobspec
            assert stored(submit("true")) == {"PATH": "/usr/bin:/bin"}
    for bad in (b"", b"[]", b'{"A":', b'{"A": 1}'):
        tag = client.send("job-ingest.ensemble", head + bad)
        response = client.next(wire.RESPONSE, tag)
        assert response.number and b"environment" in response.body, response


def frames():
    rng = random.Random(1)
    garbage = [b"GET / HTTP/1.1\r\n\r\n", wire.MAGIC + b"\xff\xff\xff\xf0",
               wire.frame([]), wire.frame([b"short"])]
    garbage += [wire.MAGIC + struct.pack("!I", size) + rng.randbytes(size)
                for size in range(1, 100)]
    for data in garbage:
        victim = wire.Client()
        victim.sock.sendall(data)
        assert victim.file.read() == b"", data
        victim.close()
    good = wire.request("broker.ping", {"seq": 1})
    for index in range(len(good)):
        flipped = bytearray(good)
        flipped[index] ^= 1 << rng.randrange(8)
        for data in good[:index], flipped:
            victim = wire.Client()
            victim.sock.sendall(data)
            victim.close()
    assert client.rpc("broker.ping", {"seq": 2})["seq"] == 2


def stranger():
    """Needs root, and a socket whose permissions do not do the refusing."""
    with socket.socket(socket.AF_UNIX) as sock:
        os.seteuid(54321)
        sock.connect(os.environ["FLUX_URI"].removeprefix("local://"))
        assert sock.makefile("rb").read() == bytes([errno.EPERM])


def deaf():
    client.sock.setblocking(False)
    ping = wire.request("broker.ping", {"pad": "x" * 60_000})
    try:
        for _ in range(200):
            client.sock.sendall(ping)
    except BlockingIOError:
        pass
    assert subprocess.check_output(["flux", "run", "echo", "hi"]) == b"hi\n"


globals()[sys.argv[1]](*sys.argv[2:])
