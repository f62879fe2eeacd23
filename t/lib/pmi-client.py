#!/usr/bin/env python3
"""pmi-client.py CHECK [ARG...]: a PMI-1 (RFC 13) client, to run as a job."""
import os
import signal
import socket
import sys

RANK, SIZE = int(os.environ["PMI_RANK"]), int(os.environ["PMI_SIZE"])
WIRE = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rw")


def send(line):
    WIRE.write(line + "\n")
    WIRE.flush()


def call(line):
    send(line)
    head, _, value = WIRE.readline().rstrip("\n").partition(" value=")
    reply = dict(word.split("=", 1) for word in head.split())
    assert "cmd" in reply, f"no reply to {line[:60]}"
    return {"rc": "0", "value": value, **reply}


def put(key, value):
    return call(f"cmd=put kvsname={KVS} key={key} value={value}")["rc"] == "0"


def get(key):
    reply = call(f"cmd=get kvsname={KVS} key={key}")
    return reply["value"] if reply["rc"] == "0" else None


def barrier():
    assert call("cmd=barrier_in")["cmd"] == "barrier_out"


def value_of(rank, length):
    return (f"{rank}={length} +/\\\"" * length)[:length]


def describe():
    print(RANK, SIZE, call("cmd=get_universe_size")["size"],
          call("cmd=get_appnum")["appnum"], sep="/")


def kvsname():
    print(KVS)


def mapping():
    print(get("PMI_process_mapping"))


def lengths():
    for length in range(VALUE_MAX):
        assert put(f"k{RANK}-{length}", value_of(RANK, length)), length
    barrier()
    peer = (RANK + 1) % SIZE
    for length in range(VALUE_MAX):
        assert get(f"k{peer}-{length}") == value_of(peer, length), length


def rounds(count):
    for turn in range(int(count)):
        assert put(f"k{RANK}-{turn}", value_of(RANK, 50 + turn))
        barrier()
        for peer in range(SIZE):
            assert get(f"k{peer}-{turn}") == value_of(peer, 50 + turn), peer
    assert get("never-put") is None


def oversize():
    assert not put("big", "x" * (VALUE_MAX + 1))
    assert not put("k" * (int(MAXES["keylen_max"]) + 1), "x")
    assert put("small", "x")
    barrier()
    assert (get("big"), get("small")) == (None, "x")


def last_sends(line):
    if RANK == SIZE - 1:
        send(line)
    signal.pause()


def last_exits(code):
    if RANK == SIZE - 1:
        sys.exit(int(code))
    barrier()


assert call("cmd=init pmi_version=1 pmi_subversion=1")["rc"] == "0"
MAXES = call("cmd=get_maxes")
VALUE_MAX = int(MAXES["vallen_max"])
KVS = call("cmd=get_my_kvsname")["kvsname"]
globals()[sys.argv[1]](*sys.argv[2:])
assert call("cmd=finalize")["cmd"] == "finalize_ack"
