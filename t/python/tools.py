"""Run by t/workflow-tools.  Each test imports its tool, which takes seconds."""

import operator
import os
import time
from pathlib import Path

import flux.job
from support import Case


class Parsl(Case):
    def test_tasks(self):
        from parsl.executors import FluxExecutor

        os.mkdir("parsl")
        with FluxExecutor(working_dir=os.path.abspath("parsl")) as pool:
            sums = [pool.submit(operator.add, {}, n, 1) for n in range(2)]
            failing = pool.submit(operator.truediv, {"num_tasks": 1}, 1, 0)
            unwanted = pool.submit(time.sleep, {}, 300)
            self.assertTrue(unwanted.cancel())
            pool.start()
            self.assertEqual([future.result() for future in sums], [1, 2])
            self.assertRaises(ZeroDivisionError, failing.result)


class Executorlib(Case):
    def test_tasks(self):
        from executorlib import FluxJobExecutor

        os.mkfifo("gate")
        # Its dependency resolver dies on a canceled future, with any backend.
        with FluxJobExecutor(
            max_workers=1, block_allocation=True, disable_dependencies=True
        ) as pool:
            job = pool.submit(_pass_gate, os.path.abspath("gate"))
            unwanted = pool.submit(_level)
            self.assertTrue(unwanted.cancel())
            Path("gate").write_text("")
            jobid = flux.job.JobID(job.result())
        self.assertEqual(flux.job.result(self.h, jobid).result, "COMPLETED")

        with FluxJobExecutor(flux_executor_nesting=True) as pool:
            level = pool.submit(_level)
            self.assertEqual(level.result(), "1")
            failing = pool.submit(operator.truediv, 1, 0)
            self.assertRaises(ZeroDivisionError, failing.result)


def _pass_gate(path):
    Path(path).read_text()
    return os.environ["FLUX_JOB_ID"]


def _level():
    return flux.Flux().attr_get("instance-level")


class Pysqa(Case):
    def test_jobs(self):
        from pysqa import QueueAdapter

        queue = QueueAdapter(queue_type="flux")
        good, bad, unwanted = (
            queue.submit_job(
                working_directory=os.path.abspath(name), cores=1, command=command
            )
            for name, command in [
                ("good", "flux run echo hello"),
                ("bad", "exit 3"),
                ("unwanted", "sleep 300"),
            ]
        )
        flux.job.event_wait(self.h, unwanted, "start")
        self.assertEqual(queue.get_status_of_job(unwanted), "running")
        queue.delete_job(unwanted)
        results = [flux.job.result(self.h, job).result for job in (good, bad, unwanted)]
        self.assertEqual(results, ["COMPLETED", "FAILED", "CANCELED"])
        self.assertEqual(queue.get_status_of_jobs([good, unwanted]), ["finished", "CA"])
        self.assertEqual(Path("good/time.out").read_text(), "hello\n")
