#!/usr/bin/env python3
"""pmix-junk.py garbage|idle|stranger COMMAND...

Misuses the PMIx port of its own job, and then runs the command.
"""

import os
import random
import resource
import socket
import struct
import subprocess
import sys

PORT = int(os.environ["PMIX_SERVER_URI4"].split(":")[-1])


def connect():
    link = socket.socket()
    link.settimeout(40)
    link.connect(("127.0.0.1", PORT))
    return link


def garbage():
    for junk in b"", b"GET /", bytes(16), bytes(range(256)) * 9:
        connect().sendall(junk)
    random.seed(1)
    for _ in range(100):
        greeting = b"native\0" + random.randbytes(random.randrange(60))
        with connect() as link:
            link.sendall(struct.pack("iiN", -1, -1, len(greeting)) + greeting)
            assert link.recv(1) == b""


def idle():
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    return [connect() for _ in range(1100)]


def stranger():
    os.seteuid(65534)
    link = connect()
    os.seteuid(0)
    assert link.recv(1) == b""


held = {"garbage": garbage, "idle": idle, "stranger": stranger}[sys.argv[1]]()
sys.exit(subprocess.call(sys.argv[2:]))
