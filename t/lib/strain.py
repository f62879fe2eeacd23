#!/usr/bin/env python3
"""strain.py CHECK: clients that ask too much of the broker at $FLUX_URI."""
import base64
import os
import select
import socket
import struct
import subprocess
import sys
import threading

import wire

MIB = 1 << 20
client = wire.Client()
broker = "/proc/" + client.rpc("attr.get", {"name": "broker.pid"})["value"]


def memory_mib(field):
    with open(f"{broker}/status") as status:
        return next(int(line.split()[1]) for line in status
                    if line.startswith(field)) >> 10


def bounded(mib):
    """A check during which the broker grows by less than this."""
    def wrap(check):
        def run():
            with open(f"{broker}/clear_refs", "w") as peak:
                peak.write("5")
            before = memory_mib("VmRSS")
            check()
            with open(f"{broker}/maps") as maps:
                if "libasan" in maps.read():  # it keeps what is freed
                    return
            growth = memory_mib("VmHWM") - before
            assert growth < mib, growth
        return run
    return wrap


def together(action, count):
    done = []
    threads = [threading.Thread(target=lambda: done.append(action()))
               for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(done) == count
    return done


def await_hang_ups(clients, count):
    poller = select.poll()
    for each in clients:
        poller.register(each.sock, select.POLLRDHUP)
    for _ in range(count):
        poller.unregister(poller.poll(60_000)[0][0])


def padded(mib):
    """A payload whose bulk costs nothing to parse."""
    return b"{}\0" + bytes(mib * MIB)


@bounded(260)  # mimalloc copies a buffer to grow it
def unfinished():
    start = wire.MAGIC + struct.pack("!I", 60 * MIB) + bytes(40 * MIB)

    def stop_halfway():
        each = wire.Client()
        each.sock.sendall(start)
        assert client_of_its_own_is_served()
        return each

    stopped = together(stop_halfway, 6)
    client.rpc("broker.ping", padded(40))
    await_hang_ups(stopped, 3)


def client_of_its_own_is_served():
    return wire.Client().rpc("broker.ping", {"seq": 1})["seq"] == 1


@bounded(290)
def crowd():
    ping = wire.request("broker.ping", padded(40))

    def send():
        each = wire.Client()
        each.sock.sendall(ping)
        return each.receive(1)

    together(send, 10)


def put_value(mib):
    client.rpc("kvs.commit", b'{"namespace": "primary", "ops": '
               b'[{"key": "a", "bulk": true}]}\0' + bytes(mib * MIB))
    return {"namespace": "primary", "key": "a", "bulk": True}


@bounded(50)
def unread_responses():
    lookup, deaf = put_value(2), wire.Client()
    deaf.sock.sendall(b"".join(wire.request("kvs.lookup", lookup, tag=tag)
                               for tag in range(200)))
    assert client_of_its_own_is_served()
    for tag in range(200):  # it was only slow, and has lost nothing
        assert len(deaf.next(wire.RESPONSE, tag).body) >= 2 * MIB


def deafen(ask):
    """Returns sixteen clients that ask for what `client` does."""
    clients = [wire.Client() for _ in range(16)]
    for each in client, *clients:
        ask(each)
    return clients


@bounded(400)
def unread_events():
    deaf = deafen(lambda each: each.rpc("event.subscribe", {"topic": "a"}))
    for _ in range(48):
        client.send("a", padded(1), kind=wire.EVENT)
        client.next(wire.EVENT)
    await_hang_ups(deaf, 10)


@bounded(400)
def unread_streams():
    watch = put_value(0)
    deaf = deafen(lambda each: each.next(wire.RESPONSE, each.send(
        "kvs-watch.lookup", watch | {"flags": 4}, flags=wire.STREAMING)))
    tag = client.tag
    for number in range(48):
        client.rpc("kvs.commit", b'{"namespace": "primary", "ops": [{"key": '
                   b'"a", "bulk": true}]}\0' + bytes([number + 1]) * MIB)
        assert client.next(wire.RESPONSE, tag).number == 0
    await_hang_ups(deaf, 10)


def refused(topic, body, words, **options):
    response = client.next(wire.RESPONSE, client.send(topic, body, **options))
    assert response.number and words in response.body.decode(), response


@bounded(400)
def unanswered():
    wait = b'{"name": "a", "nprocs": 1000}\0' + bytes(32 * MIB)
    for _ in range(8):
        tag = client.send("kvs.barrier", wait)
    refused("broker.ping", {}, "await an answer")
    assert client_of_its_own_is_served()
    client.send("kvs.barrier-cancel", {"matchtag": tag}, flags=wire.NORESPONSE)
    client.rpc("broker.ping", {})


def ensemble(cc="0", **system):
    jobspec = wire.jobspec("true")
    jobspec["attributes"]["system"].update(system)
    return {"jobspec": jobspec, "cc": cc}


def limits():
    many = b'{"a": [' + b"{}," * MIB + b"{}]}"
    refused("broker.ping", many + b"\0", "too many values")
    refused("job-ingest.submit", {"J": f".{base64.b64encode(many).decode()}."},
            "too many values")
    client.rpc("broker.ping", {"a": '\\",[{' * (MIB // 2)})
    refused("broker.ping", b'{"a":' * 3000 + b"\0", "depth")
    refused("broker.ping", bytes(64 * MIB - 100), "too large", rank=1)
    refused("broker.ping", {}, "too long", route=[b"hop"] * 65)
    refused("event.subscribe", {"topic": "a" * 1025}, "1024 bytes")
    for number in range(4096):
        client.rpc("event.subscribe", {"topic": f"{number}."})
    refused("event.subscribe", {"topic": "a"}, "4096 subscriptions")
    refused("kvs.commit", {"namespace": "primary", "ops": [
        {"key": "a." * 500 + "a", "dirent": None}] * 1100}, "too many parts")
    refused("job-ingest.ensemble", ensemble("0-1048576"), "limit")
    refused("job-ingest.ensemble", ensemble("1-1000000", dependencies=[
        {"scheme": "begin-time", "value": value} for value in "123"]),
        "too many dependencies")
    for large in ({"hostlist": ["a[1-9]", "a[1-1048570]"]},
                  {"or": [{"ranks": ["0,2"]}] * 22_000}):
        refused("job-ingest.ensemble", ensemble(constraints=large),
                "too large")
        refused("job-list.list", {"max_entries": 0, "attrs": [],
                                  "constraint": large}, "too large")


def descriptors():
    """Needs a broker with 256 of them."""
    path = os.environ["FLUX_URI"].removeprefix("local://")
    sockets = [socket.socket(socket.AF_UNIX) for _ in range(300)]
    log = client.send("log.dmesg", {"follow": True}, flags=wire.STREAMING)
    for each in sockets:
        each.connect(path)
    while b"cannot take a client" not in client.next(wire.RESPONSE, log).body:
        pass
    # Its output needs a file, and the command needs pipes.
    job = client.rpc("job-ingest.submit", wire.submission(
        wire.jobspec("seq", "100000")))["id"]
    client.rest_of_stream(client.watch(job))
    replies = client.rest_of_stream(client.send(
        "rexec.exec", {"cmd": {"cmdline": ["/bin/true"], "env": {}},
                       "flags": 0}, flags=wire.STREAMING))
    assert replies[-1] == {"type": "finished", "status": 0}, replies
    for each in sockets[:-1]:
        each.close()
    assert sockets[-1].recv(1) == b"\0"
    output = subprocess.check_output(["flux", "job", "attach", str(job)])
    assert output.count(b"\n") == 100_000


globals()[sys.argv[1]]()
