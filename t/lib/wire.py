"""A client of the local socket (RFC 3 and 6) that shares no code with ours.

Deployed Flux clients differ from the text of RFC 3 in three ways, and so does
this one: the magic is in host byte order, the length counts only the parts,
and the topic has no trailing NUL.
"""
import base64
import collections
import errno
import json
import os
import socket
import struct

MAGIC = struct.pack("=I", 0xFFEE0012)
REQUEST, RESPONSE, EVENT = 1, 2, 4
TOPIC, PAYLOAD, NORESPONSE, ROUTE, UPSTREAM, STREAMING = 1, 2, 4, 8, 16, 64
ANY = 0xFFFFFFFF

# number is a response's errno or an event's sequence.
Message = collections.namedtuple("Message", "kind topic body number tag roles")


def frame(parts):
    data = b"".join(
        (bytes([len(p)]) if len(p) < 255 else struct.pack("!BI", 255, len(p)))
        + p for p in parts)
    return MAGIC + struct.pack("!I", len(data)) + data


def request(topic, body=None, rank=ANY, flags=0, tag=1, userid=ANY, roles=0,
            route=(), kind=REQUEST):
    parts = [*route, b"", topic.encode()]
    if body is not None:
        flags |= PAYLOAD
        parts.append(body if isinstance(body, bytes)
                     else json.dumps(body).encode() + b"\0")
    parts.append(struct.pack("!BBBBIIII", 0x8E, 1, kind,
                             flags | TOPIC | ROUTE, userid, roles, rank, tag))
    return frame(parts)


def jobspec(*command):
    slot = {"type": "slot", "count": 1, "label": "task",
            "with": [{"type": "core", "count": 1}]}
    task = {"command": command, "slot": "task", "count": {"per_slot": 1}}
    system = {"duration": 0, "cwd": "/",
              "environment": {"PATH": "/usr/bin:/bin"}}
    return {"version": 1, "resources": [slot], "tasks": [task],
            "attributes": {"system": system}}


class Client:
    def __init__(self, uri=None):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(60)
        self.sock.connect(
            (uri or os.environ["FLUX_URI"]).removeprefix("local://"))
        self.file = self.sock.makefile("rb")
        verdict = self.file.read(1)
        assert verdict == b"\0", verdict
        self.tag = 0
        self.unclaimed = []

    def close(self):
        self.file.close()
        self.sock.close()

    def send(self, topic, body=None, **options):
        self.tag += 1
        self.sock.sendall(request(topic, body, tag=self.tag, **options))
        return self.tag

    def read(self):
        head = self.file.read(8)
        assert head[:4] == MAGIC, head
        data, parts = self.file.read(struct.unpack("!I", head[4:])[0]), []
        while data:
            size, start = data[0], 1
            if size == 255:
                size, start = int.from_bytes(data[1:5], "big"), 5
            parts.append(data[start:start + size])
            data = data[start + size:]
        kind, flags, roles, number, tag = struct.unpack("!2xBB4xIII", parts.pop())
        body = parts.pop().removesuffix(b"\0") if flags & PAYLOAD else b""
        topic = parts.pop().decode() if flags & TOPIC else None
        return Message(kind, topic, body, number, tag, roles)

    def next(self, kind, tag=None):
        index = 0
        while True:
            if index == len(self.unclaimed):
                self.unclaimed.append(self.read())
            message = self.unclaimed[index]
            if message.kind == kind and tag in (None, message.tag):
                return self.unclaimed.pop(index)
            index += 1

    def receive(self, tag):
        response = self.next(RESPONSE, tag)
        assert response.number == 0, response
        return json.loads(response.body) if response.body else None

    def rpc(self, topic, body=None, **options):
        return self.receive(self.send(topic, body, **options))

    def errnum(self, topic, body=None, **options):
        return self.next(RESPONSE, self.send(topic, body, **options)).number

    def rest_of_stream(self, tag):
        bodies = []
        while (response := self.next(RESPONSE, tag)).number == 0:
            bodies.append(json.loads(response.body))
        assert response.number == errno.ENODATA, response
        return bodies

    def watch(self, job):
        return self.send("job-info.eventlog-watch",
                         {"id": job, "path": "eventlog", "flags": 0},
                         flags=STREAMING)


def submission(spec, userid=os.getuid()):
    header = f"version\0i1\0userid\0i{userid}\0mechanism\0snone\0"
    signed = ".".join(base64.b64encode(text.encode()).decode()
                      for text in (header, json.dumps(spec)))
    return {"J": signed + ".none", "urgency": 16, "flags": 0}
