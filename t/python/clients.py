"""The calls that each workflow tool makes, with the values that flux-core gives."""

import errno
import os
import queue
import socket
import sys
from pathlib import Path

import flux
import flux.job as job
from flux.hostlist import Hostlist
from flux.job import FluxExecutor, JobID, JobList, JobspecV1
from support import Case, sh


class Clients(Case):
    def test_snakemake_and_reframe(self):
        spec = JobspecV1.from_command(command=["sh", "-c", "echo $A $PWD >&2; exit 2"])
        spec.duration, spec.cwd, spec.cpus_per_task = 0, "/", 2
        spec.environment = {"A": "b", "PATH": os.defpath}
        spec.stdout, spec.stderr = "/dev/null", os.path.abspath("rule.log")
        with FluxExecutor() as pool:
            self.assertEqual(pool.submit(spec).result(), 2)
            spec.duration = "0.05s"
            spec.tasks[0]["command"] = ["sleep", "300"]
            self.assertEqual(Path("rule.log").read_text(), "b /\n")
            self.refuses(job.JobException, "type=timeout", pool.submit(spec).result)
            held = pool.submit(spec, urgency=0)
            self.assertIsInstance(held.jobid(), JobID)
            self.assertEqual((held.done(), held.cancel()), (False, False))
            job.cancel(self.h, str(held.jobid()))
        self.refuses(job.event.JobException, "type=cancel", held.result, 0)

    def test_parsl(self):
        spec = JobspecV1.from_command(
            command=["true"], num_tasks=2, num_nodes=None, gpus_per_task=None
        )
        self.assertEqual(spec.resource_counts(), {"slot": 2, "core": 2})
        local = self.h.attr_get("local-uri")
        remote = "ssh://" + socket.gethostname() + local.replace("local://", "")
        with FluxExecutor(handle_args=(remote.encode(),)) as pool:
            future = pool.submit(spec)
        self.assertIsNone(self.h.rpc("job-manager.drain").get())
        self.assertEqual((future.running(), future.cancelled()), (False, False))
        self.assertTrue(Path(flux.__file__).parent.with_name("flux").is_dir())

    def test_psij_and_hpc_connect(self):
        news = queue.Queue()
        spec = JobspecV1.from_nest_command(["sleep", "300"], num_slots=1)
        spec.setattr("system.job.name", "psij")
        spec.stdin = "/dev/null"
        with FluxExecutor() as pool:
            jobid = pool.submit(spec).jobid()
            future = pool.attach(jobid).add_jobid_callback(news.put)
            self.assertIs(news.get(), future)
            for name in ("submit", "start"):
                future.add_event_callback(name, lambda _, event: news.put(event))
            submit, start = news.get(), news.get()
            self.assertEqual((submit.context["urgency"], start.context), (16, {}))
            (info,) = JobList(self.h, filters=["running"], name="psij").jobs()
            self.assertEqual((info.id, info.name, info.state), (jobid, "psij", "RUN"))
            self.assertEqual(job.get_job(self.h, jobid)["state"], "RUN")
            job.cancel_async(self.h, jobid).then(lambda done: done.get())
            self.h.reactor_run()
        self.assertEqual(future.exception().type, "cancel")

    def test_maestro(self):
        self.assertEqual(self.h.attr_get("version"), "0.88.0")
        self.assertEqual(self.h.rpc("config.get").get(), {})
        with self.assertRaises(OSError) as refusal:
            self.h.rpc("accounting.view_user", {"username": "me"}).get()
        self.assertEqual(refusal.exception.errno, errno.ENOSYS)
        spec = JobspecV1.from_nest_command(
            ["flux", "resource", "info"],
            num_nodes=2,
            cores_per_slot=2,
            num_slots=2,
            gpus_per_slot=0,
        )
        spec.cwd, spec.duration = os.getcwd(), 60
        spec.stdout, spec.stderr = "step.{{id}}.out", "step.{{id}}.err"
        jobid = job.submit(self.h, spec, waitable=True, urgency=20)
        self.assertEqual(job.wait(self.h, jobid), (jobid, True, b""))
        self.assertEqual(
            Path(f"step.{jobid}.out").read_text(), "2 Nodes, 4 Cores, 0 GPUs\n"
        )
        listing = job.list.JobList(self.h, ids=[JobID(jobid.f58), JobID("f2")])
        fetch = listing.fetch_jobs()
        for jobs in listing.jobs(), fetch.get_jobinfos():
            self.assertEqual([(j.status_abbrev, j.urgency) for j in jobs], [("CD", 20)])
        self.assertEqual([listing.errors, fetch.errors], [["JobID f2 unknown"]] * 2)

    def test_executorlib(self):
        spec = sh("echo $PMIX_RANK", num_tasks=1, num_nodes=1, exclusive=True)
        spec.setattr_shell_option("pmi", "pmix")
        with FluxExecutor() as pool:
            jobid = pool.submit(jobspec=spec, urgency=31).jobid()
        self.assertEqual(job.job_output(self.h, jobid).stdout, "0\n")
        self.assertEqual(job.result(self.h, jobid).ncores, 4)

    def test_radical(self):
        slot = {"type": "slot", "count": 2, "label": "task"}
        script = "test $FLUX_TASK_RANK = 0 && exit 3; sleep 300"
        spec = JobspecV1(
            resources=[{**slot, "with": [{"type": "core", "count": 1}]}],
            tasks=[
                {
                    "command": ["/bin/sh", "-c", script],
                    "slot": "task",
                    "count": {"per_slot": 1},
                }
            ],
            attributes={"system": {"duration": 0.0}},
            version=1,
        )
        spec.attributes["user"] = {"uid": "task.0"}
        spec.setattr_shell_option("exit-on-error", True)
        spec.setattr_shell_option("exit-timeout", "none")
        with flux.core.Flux(os.environ["FLUX_URI"]) as handle:
            journal = job.JournalConsumer(handle, full=False).start()
            jobid = job.submit_async(handle, spec, waitable=True).get_id()
            event = next(e for e in iter(journal.poll, None) if e.jobid == jobid)
            self.assertEqual(event.jobspec["attributes"]["user"], {"uid": "task.0"})
            self.assertFalse(job.wait(handle, jobid).success)
            jobid = job.submit(handle, spec, waitable=True, urgency=0)
            job.cancel_async(handle, jobid, reason="why")
            why = job.wait(handle, jobid).errstr
        self.assertEqual(why, b"Fatal exception type=cancel why")

    def test_pavilion_and_ats(self):
        script = f"""#!{sys.executable}
import flux, flux.resource
h = flux.Flux()
up = flux.resource.resource_list(h).get().up
print(h.attr_get("instance-level"), h.attr_get("jobid"), h.attr_get("parent-uri"))
print(up.nnodes, up.ncores, up.ngpus, up.nodelist)"""
        spec = JobspecV1.from_batch_command(
            script=script, num_slots=2, num_nodes=2, jobname="pav"
        )
        jobid = job.submit(self.h, spec)
        level, own, parent, *counts, hosts = job.job_output(self.h, jobid)[0].split()
        self.assertEqual((level, JobID(own), counts), ("1", jobid, ["2", "2", "0"]))
        self.assertEqual(parent, self.h.attr_get("local-uri"))
        self.assertEqual(Hostlist(hosts).expand(), [socket.gethostname()] * 2)
        self.assertRaises(FileNotFoundError, self.h.attr_get, "jobid")
        job.result(self.h, jobid)
        info = job.job_list_id(self.h, jobid).get_jobinfo()
        self.assertEqual((info.name, info.state), ("pav", "INACTIVE"))
        self.assertEqual((info.status, info.result), ("COMPLETED", "COMPLETED"))
        self.assertRegex(info.uri, "^ssh://")
