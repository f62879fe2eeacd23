#!/usr/bin/env python3
"""kvs-check.py: the KVS as Flux's own clients speak to it."""
import base64
import errno

import wire

WATCH, WAITCREATE, TREEOBJ, APPEND = 4, 8, 16, 32
client = wire.Client()


def val(text):
    data = base64.b64encode(text.encode()).decode()
    return {"ver": 1, "type": "val", "data": data}


def commit(*ops):
    return {"namespace": "primary", "flags": 0, "ops": [
        {"key": key, "flags": flags, "dirent": dirent}
        for key, flags, dirent in ops]}


def lookup(key, flags=0):
    return {"namespace": "primary", "key": key, "flags": flags}


def get(key, flags=0):
    return client.rpc("kvs.lookup", lookup(key, flags))["val"]


first = client.rpc("kvs.commit", commit(("w.a", 0, val("1"))))
assert len(first["rootref"]) == len("sha1-") + 40
assert get("w.a") == val("1")
assert get("w", TREEOBJ)["type"] == "dirref"
assert client.errnum("kvs.lookup", lookup("w")) == errno.EISDIR
assert client.errnum("kvs.lookup", lookup("w.b")) == errno.ENOENT
assert client.errnum("kvs.lookup", lookup("w", WATCH)) == errno.EINVAL

# Commits that do not wait for each other take effect in order, and a watch
# sees each.  One that fails harms no other.
watch = client.send("kvs-watch.lookup", lookup("w.log", WATCH | WAITCREATE),
                    flags=wire.STREAMING)
tags = [client.send("kvs.commit", commit(("w.log", APPEND, val("x")),
                                         ("w" if n % 2 else "w.b", APPEND,
                                          val(""))))
        for n in range(200)]
errors = [client.next(wire.RESPONSE, tag).number for tag in tags]
assert errors == [0, errno.EISDIR] * 100
client.send("kvs-watch.cancel", {"matchtag": watch}, flags=wire.NORESPONSE)
assert client.rest_of_stream(watch) == [
    {"val": val("x" * n)} for n in range(1, 101)]

for dirent in (1, {}, val("") | {"data": "?"}, val("") | {"ver": 2},
               val("") | {"type": "hdir"},
               {"ver": 1, "type": "dir", "data": {"a.b": val("")}}):
    assert client.errnum("kvs.commit", commit(("w.a", 0, dirent))) == \
        errno.EINVAL, dirent
for topic in ("kvs.commit", "kvs.lookup", "kvs-watch.lookup", "kvs.getroot",
              "kvs.wait-version", "kvs.namespace-create", "kvs.barrier"):
    assert client.errnum(topic, {}) != 0, topic
assert get("w.a") == val("1")
