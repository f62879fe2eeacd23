import errno
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import flux
import flux.job
import flux.kvs as kvs
import flux.resource
from support import Case, sh


class Handle(Case):
    def test_requests(self):
        self.assertEqual(self.h.attr_get("size"), "2")
        self.assertEqual(
            self.h.rpc("attr.get", {"name": "rank"}, 1).get()["value"], "1"
        )
        self.assertEqual(self.h.conf_get("no.such", 3), 3)
        self.assertRaises(FileNotFoundError, self.h.attr_get, "nothing")
        self.refuses(OSError, f"Errno {errno.ENOSYS}", self.h.rpc("accounting.x").get)
        self.assertEqual(self.h.attr_get(b"size"), "2")
        self.refuses(ValueError, "must be a string, not 1", self.h.attr_get, 1)
        self.refuses(TypeError, "JSON", self.h.rpc, "broker.ping", {1})

    def test_bad_uris(self):
        self.refuses(FileNotFoundError, "socket none was", flux.Flux, "local://none")
        self.refuses(FileNotFoundError, "'what' is neither", flux.Flux, "what")
        self.refuses(ValueError, "URI must be a string", flux.Flux, 1)
        with mock.patch.dict(os.environ, FLUX_URI=""):
            self.refuses(FileNotFoundError, "FLUX_URI is not set", flux.Flux)

    def test_ssh_uris(self):
        path = self.h.attr_get("local-uri").removeprefix("local://")
        Path("ssh").write_text('echo "$1 $2 $3" >ssh.args; exec sh -c "$4"\n')
        with mock.patch.dict(os.environ, FLUX_SSH="sh ssh"):
            for place in (socket.gethostname(), "me@localhost:2222"):
                with flux.core.Flux(f"ssh://{place}{path}") as far:
                    self.assertEqual(far.get_rank(), 0)
        self.assertEqual(Path("ssh.args").read_text(), "-p 2222 me@localhost\n")
        with mock.patch.dict(os.environ, FLUX_SSH="false"):
            self.refuses(OSError, "closed", flux.Flux, f"ssh://localhost{path}")

    def test_unread_answers_do_not_block_more_requests(self):
        pad = "x" * (1 << 18)
        pings = [self.h.rpc("broker.ping", {"n": n, "pad": pad}) for n in range(40)]
        self.assertEqual([ping.get()["n"] for ping in pings], list(range(40)))

    def test_threads_share_a_handle(self):
        def ping(n):
            return self.h.rpc("broker.ping", {"n": n}).get()["n"]

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(ping, range(500))), list(range(500)))

    def test_forked_processes_use_their_parents_handle(self):
        held = flux.job.submit(self.h, sh("true"), urgency=0)
        result = flux.job.result_async(self.h, held)

        def child():
            self.refuses(ConnectionResetError, "before the fork", result.get)
            for _ in range(100):
                mine = {"pid": os.getpid()}
                self.assertEqual(
                    self.h.rpc("broker.ping", mine).get()["pid"], os.getpid()
                )
            self.h.close()

        with mock.patch.dict(os.environ, FLUX_URI="local://elsewhere"):
            self.in_forks(4, child)
        self.in_forks(1, self.h.close)
        flux.job.cancel(self.h, held)
        self.assertEqual(result.get_info().result, "CANCELED")

    def test_callbacks_and_timeouts(self):
        held = flux.job.submit(self.h, sh("true"), urgency=0)
        self.assertRaises(
            TimeoutError, flux.job.result_async(self.h, held).wait_for, 0.01
        )
        flux.job.result_async(self.h, held).then(lambda f: f.get(), timeout=0.01)
        self.assertRaises(TimeoutError, self.h.reactor_run)

        seen = []
        watch = flux.job.event_watch_async(self.h, held)
        watch.then(lambda f, into: into.append(f.get_event()), seen)
        flux.job.cancel_async(self.h, held)
        self.assertEqual(self.h.reactor_run(), 0)
        self.assertEqual((seen[-2].name, seen[-1]), ("clean", None))

    def test_resources(self):
        job = flux.job.submit(self.h, sh("sleep 300", cores_per_task=4))
        flux.job.event_wait(self.h, job, "start")
        found = flux.resource.list.resource_list(self.h).get()
        flux.job.cancel(self.h, job)
        flux.job.result(self.h, job)
        self.assertEqual((found.up.nnodes, found.up.ncores, found.up.ngpus), (2, 8, 0))
        self.assertEqual((found.free.nnodes, found.allocated.ncores), (1, 4))
        self.assertEqual(found.up.nodelist.expand(), [socket.gethostname()] * 2)
        self.assertEqual(str(found.all), "rank[0-1]/core[0-3]")

    def test_kvs(self):
        values = {"a": {"x": 1}, "b": "text", "c": b"\xff\0"}
        for key, value in values.items():
            kvs.put(self.h, f"d.{key}", value)
        self.assertFalse(kvs.exists(self.h, "d"))
        kvs.commit(self.h)
        self.assertEqual(dict(kvs.get(self.h, "d")), values)
        with kvs.get_dir(self.h, "d") as folder:
            del folder["a"]
            kvs.put_mkdir(self.h, "d.e")
            kvs.put_symlink(self.h, "d.f", "d.b")
        self.assertEqual(kvs.get(self.h, "d.f"), "text")
        self.assertEqual([k for k in folder if kvs.isdir(self.h, f"d.{k}")], ["e"])
        self.assertRaises(FileNotFoundError, kvs.get, self.h, "d.a")
        folder.mkdir("g", {"x": 1})
        folder.fill({"h": 2})
        folder.commit()
        self.assertEqual(folder.list_all(), (["b", "c", "f", "h"], ["e", "g"]))
        self.assertEqual(folder["g"]["x"], 1)

    def test_kvs_transactions_and_watches(self):
        kvs.namespace_create(self.h, "n")
        self.assertEqual(sorted(kvs.namespace_list(self.h)), ["n", "primary"])
        watch = kvs.kvs_watch_async(self.h, "t.a", "n", waitcreate=True, uniq=True)
        for value in 1, 1, [2]:
            with kvs.KVSTxn(self.h, "t", namespace="n") as txn:
                txn.put("a", value)
        kvs.KVSTxn(self.h, namespace="n").unlink("t")
        kvs.commit(self.h, namespace="n")
        self.assertEqual(kvs.get(self.h, "t.a", "n"), [2])
        self.assertEqual([watch.get(), watch.get()], [1, [2]])
        watch.cancel()
        self.assertIsNone(watch.get())
        kvs.namespace_remove(self.h, "n")
        self.refuses(OSError, "namespace 'n'", kvs.get, self.h, "t.a", "n")
