import os
import sys
from pathlib import Path

import flux.job as job
from flux.constants import FLUX_JOB_STATE_ACTIVE
from flux.job import JobspecV1
from support import Case, sh


class Jobs(Case):
    def output(self, spec):
        return job.job_output(self.h, job.submit(self.h, spec))

    def test_wait_and_result(self):
        jobid = job.submit_async(self.h, sh("exit 3"), waitable=True).get_id()
        waited, success, why = job.wait(self.h)
        self.assertEqual((waited, success), (jobid, False))
        self.assertIn(b"3", why)
        self.assertRaises(ChildProcessError, job.wait, self.h)
        info = job.result(self.h, jobid)
        self.assertEqual((info.result, info.returncode), ("FAILED", 3))
        self.assertEqual(job.get_job(self.h, jobid)["status"], "FAILED")
        self.assertEqual(job.job_kvs_lookup(self.h, jobid)["jobspec"]["version"], 1)

    def test_cancel_and_list(self):
        jobid = job.submit(self.h, sh("true", name="held"), urgency=0)
        active = job.job_list(self.h, attrs=[], states=FLUX_JOB_STATE_ACTIVE).get()
        self.assertIn({"id": jobid}, active["jobs"])
        (info,) = job.JobList(self.h, filters=["pending"], name="held").jobs()
        self.assertEqual((info.status, info.result, info.returncode), ("SCHED", "", ""))
        self.assertEqual((info.sched.reason_pending, info.uri), ("held", None))
        self.assertEqual(f"{info.dependencies}{info.user.note}", "")
        self.assertNotIn("t_run", info.to_dict())
        job.cancel(self.h, jobid, "enough")
        self.refuses(job.JobException, "enough", job.event_wait, self.h, jobid, "start")
        self.assertEqual(job.result(self.h, jobid).returncode, -128)
        listing = job.JobList(self.h, ids=[jobid, 123])
        self.assertEqual([i.status_abbrev for i in listing.jobs()], ["CA"])
        self.assertEqual(listing.errors, ["JobID 123 unknown"])

    def test_refusals(self):
        self.refuses(OSError, "urgency", job.submit, self.h, sh(""), urgency=99)
        self.refuses(OSError, "JSON", job.submit, self.h, "{")
        self.refuses(TypeError, "Jobspec", job.submit, self.h, 5)
        self.refuses(OSError, "handle", job.submit, None, sh(""))
        self.refuses(ValueError, "urgency", job.submit, self.h, sh(""), urgency=None)
        self.refuses(ChildProcessError, "no such job", job.wait, self.h, 123)
        self.refuses(ValueError, "zz", job.JobList, self.h, filters=["zz"])
        for call in (job.cancel, job.result, lambda *a: list(job.event_watch(*a))):
            self.assertRaises(FileNotFoundError, call, self.h, 123)
        self.assertIsNone(job.get_job(self.h, 123))

    def test_streams(self):
        self.assertEqual(self.output(sh("echo a; echo b >&2"))[:2], ("a\n", "b\n"))
        Path("in").write_text("text\n")
        spec = sh("cat; echo b >&2", cwd=Path.cwd(), input="in")
        spec.stdout, spec.stderr = "{{id}}.out", Path("err")
        jobid = job.result(self.h, job.submit(self.h, spec)).id
        self.assertEqual(Path(f"{jobid}.out").read_text(), "text\n")
        self.assertEqual(Path("err").read_text(), "b\n")

    def test_output_as_it_comes(self):
        os.mkfifo("gate")
        script = r"echo a; cat gate; printf 'b\303'; cat gate; printf '\251\nc'"
        jobid = job.submit(self.h, sh(script, cwd=Path.cwd(), unbuffered=True))
        pieces = job.output_watch(self.h, jobid)
        for expected in "a\n", "b":
            self.assertEqual(next(pieces), ("stdout", expected))
            Path("gate").write_text("")
        lines = job.output_watch_lines(self.h, jobid, labelio=True)
        self.assertEqual([line for _, line in lines], ["0: a", "0: bé", "0: c"])

    def test_output_of_jobs_that_went_wrong(self):
        self.assertIn("/no/such", self.output(JobspecV1.from_command(["/no/such"]))[1])
        late = job.submit(self.h, sh("sleep 300"))
        job.event_wait(self.h, late, "start")
        held = job.submit(self.h, sh("true"), urgency=0)
        for jobid in late, held:
            job.cancel(self.h, jobid, "why")
        self.assertEqual(job.job_output(self.h, late), ("", "", ""))
        self.assertEqual(
            list(job.output_watch_lines(self.h, late)),
            [("stderr", "job.exception: type=cancel severity=0 why")],
        )
        self.refuses(job.JobException, "why", job.job_output, self.h, held)
        self.refuses(OSError, "never started", list, job.output_watch(self.h, held))

    def test_tasks_per_resource(self):
        spec = JobspecV1.per_resource(
            ["echo"], 4, 2, per_resource_type="core", per_resource_count=2
        )
        self.assertEqual(self.output(spec).stdout, "\n" * 8)

    def test_timeleft(self):
        self.assertEqual(job.timeleft(self.h), float("inf"))
        ask = [sys.executable, "-c", "import flux.job; print(flux.job.timeleft())"]
        for make in JobspecV1.from_command, JobspecV1.from_nest_command:
            left = float(self.output(make(ask, duration="1h")).stdout)
            self.assertTrue(3000 < left < 3600, left)

    def test_bytes_that_are_not_utf8(self):
        odd = os.fsdecode(b"\xff")
        spec = sh(f"echo {odd}$ODDé", environment={"ODD": odd})
        self.assertEqual(self.output(spec).stdout, f"{odd}{odd}é\n")

    def test_a_job_does_not_pass_on_what_its_shell_set(self):
        inner = """if True:
            import os, flux.job as job
            h = __import__("flux").Flux()
            spec = job.JobspecV1.from_command(["true"])
            stored = job.job_kvs_lookup(h, job.submit(h, spec))["jobspec"]
            for env in os.environ, stored["attributes"]["system"]["environment"]:
                print("PMI_RANK" in env, env["FLUX_TASK_RANK"])"""
        spec = JobspecV1.from_command([sys.executable, "-c", inner])
        spec.environment["FLUX_TASK_RANK"] = "mine"
        self.assertEqual(self.output(spec).stdout, "True 0\nFalse mine\n")

    def test_nested_instances(self):
        spec = JobspecV1.from_nest_command(
            ["flux", "getattr", "size"], num_slots=2, num_nodes=2, exclusive=True
        )
        self.assertEqual(self.output(spec).stdout, "2\n")
        script = '#!/bin/sh\nflux config get "$1"\n'
        for conf in ({"mine": {"x": 7}}, "mine.x = 7"):
            spec = JobspecV1.from_batch_command(script, "x", ["mine.x"], conf=conf)
            self.assertEqual(self.output(spec).stdout, "7\n")

    def test_journal(self):
        past = job.result(self.h, job.submit(self.h, sh("true"))).id
        journal = job.JournalConsumer(self.h, include_sentinel=True)
        self.assertRaises(RuntimeError, journal.poll)
        events = list(iter(journal.start().poll, journal.SENTINEL_EVENT))
        self.assertEqual(events, sorted(events, key=lambda event: event.timestamp))
        mine = {event.name: event for event in events if event.jobid == past}
        self.assertTrue(mine["submit"].jobspec and mine["alloc"].R)

        def note(event):
            seen.append(event)
            if event and (event.jobid, event.name) == (new, "clean"):
                journal.stop()

        seen, new = [], job.submit(self.h, sh("true"))
        journal.set_callback(note)
        self.h.reactor_run()
        self.assertIsNone(seen.pop())
        followed = [event for event in seen if event.jobid == new]
        self.assertEqual(followed, list(job.event_watch(self.h, new)))
