import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, as_completed

import flux
import flux.job as job
from flux.job import FluxExecutor, JobException, JobspecV1
from support import Case, sh


class Executor(Case):
    def test_each_future_has_its_jobs_exit_code(self):
        with FluxExecutor() as pool:
            codes = {pool.submit(sh(f"exit {n % 100}")): n % 100 for n in range(300)}
            self.assertEqual({f: f.result() for f in as_completed(codes)}, codes)
        self.refuses(RuntimeError, "shutdown", pool.submit, sh(""))

    def test_a_forked_process_needs_its_own(self):
        def child():
            self.refuses(RuntimeError, "forked", future.result)
            self.refuses(RuntimeError, "forked", pool.submit, sh("true"))
            pool.shutdown()
            with FluxExecutor() as own:
                self.assertEqual(own.submit(sh("exit 3")).result(), 3)

        with FluxExecutor() as pool:
            future = pool.submit(sh("true"), urgency=0)
            held = future.jobid()
            self.addCleanup(self.assertRaises, JobException, future.result)
            try:
                self.in_forks(2, child)
            finally:
                job.cancel(self.h, held)

    def test_callbacks(self):
        seen = []
        with FluxExecutor() as pool:
            future = pool.submit(jobspec=sh("true"), urgency=0)
            future.add_jobid_callback(lambda f: seen.append(f.jobid()))
            future.add_event_callback("start", lambda f, e: seen.append(e.name))
            future.add_done_callback(lambda f: seen.append(f.result()))
            self.refuses(ValueError, "zz", future.add_event_callback, "zz", print)
            self.h.rpc("job-manager.urgency", {"id": future.jobid(), "urgency": 16})
        future.add_event_callback("submit", lambda f, e: seen.append(e.name))
        self.assertEqual(seen, [future.jobid(), "start", 0, "submit"])

    def test_failures(self):
        with FluxExecutor() as pool:
            missing = pool.submit(JobspecV1.from_command(["/no/such"]))
            self.refuses(JobException, "type=exec.*/no/such", missing.result)
            self.refuses(OSError, "JSON", pool.submit("{").result)
            self.refuses(RuntimeError, "not be submitted", pool.submit("{").jobid)
            self.refuses(TypeError, "Jobspec", pool.submit(5).result)
            self.refuses(ValueError, "any job", pool.attach(123).result)

            held = pool.submit(sh("true"), urgency=0)
            jobid = held.jobid()
            self.assertEqual((held.running(), held.cancel()), (True, False))
            job.cancel(self.h, jobid, "why")
            for future in (held, pool.attach(jobid)):
                error = future.exception()
                self.assertEqual((error.type, error.note), ("cancel", "why"))

    def test_a_busy_callback_can_neither_deadlock_nor_stop_a_cancel(self):
        busy, go = threading.Event(), threading.Event()

        def block(future, event):
            busy.set()
            go.wait()
            future.result()

        with self.assertLogs() as logs, FluxExecutor() as pool:
            first = pool.submit(sh("true"), urgency=0)
            first.add_event_callback("exception", block)
            job.cancel(self.h, first.jobid())
            busy.wait()
            second = pool.submit(sh("true"))
            pool.shutdown(wait=False, cancel_futures=True)
            go.set()
        self.assertIn("cannot wait for its own executor", logs.output[0])
        self.assertRaises(CancelledError, second.jobid)

    def test_a_callback_that_exits_strands_no_future(self):
        with self.assertLogs(), FluxExecutor() as pool:
            first, second = (pool.submit(sh("true"), urgency=0) for _ in range(2))
            first.add_event_callback("exception", lambda *_: sys.exit())
            first.add_done_callback(sys.exit)
            for future in first, second:
                job.cancel(self.h, future.jobid())
                self.assertEqual(future.exception().type, "cancel")

    def test_a_lost_broker_fails_all_that_waits(self):
        script = "flux getattr local-uri; flux getattr broker.pid; exec cat"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["flux", "start", "sh", "-c", script], **pipes) as start:
            uri, pid = (start.stdout.readline().strip() for _ in range(2))
            doomed = flux.Flux(uri)
            with FluxExecutor(handle_args=(uri,)) as pool:
                futures = [pool.submit(sh("true"), urgency=0) for _ in range(200)]
                result = job.result_async(doomed, futures[0].jobid())
                journal = job.JournalConsumer(doomed).start()
                waiting = job.wait_async(doomed, futures[0].jobid())
                watch = flux.kvs.kvs_watch_async(doomed, "never", waitcreate=True)
                doomed.timer_watcher_create(300, print).start()
                os.kill(int(pid), signal.SIGKILL)
                calls = [future.result for future in futures] + [
                    doomed.reactor_run,
                    result.get,
                    waiting.get_status,
                    watch.get,
                    lambda: job.job_output(doomed, futures[0].jobid()),
                    lambda: list(iter(journal.poll, None)),
                    lambda: doomed.attr_get("rank"),
                    lambda: pool.submit(sh("true")).result(),
                ]
                for call in calls:
                    self.refuses(ConnectionResetError, "lost the broker", call)
