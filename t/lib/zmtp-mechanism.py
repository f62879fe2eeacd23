#!/usr/bin/env python3
"""zmtp-mechanism.py tcp://HOST:PORT: prints the security that it requires."""
import socket
import sys
import urllib.parse

GREETING = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")

endpoint = urllib.parse.urlsplit(sys.argv[1])
with socket.create_connection((endpoint.hostname, endpoint.port), 60) as sock:
    sock.sendall(GREETING[:12])
    print(sock.makefile("rb").read(64)[12:32].rstrip(b"\0").decode())
