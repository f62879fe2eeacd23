"""Run by t/workflow-tools.  Each test imports its tool, which takes seconds."""

import operator
import os
import subprocess
import time
from pathlib import Path

import flux.job
from support import Case

SLEEPER = "echo $FLUX_URI $FLUX_JOB_ID >{}; sleep 300"


def sleeper_in(fifo):
    """A handle and the id of the job that runs SLEEPER, once it does."""
    uri, jobid = Path(fifo).read_text().split()
    return flux.Flux(uri), flux.job.JobID(jobid)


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

            # Parsl has no call that cancels a running task.
            os.mkfifo("parsl.fifo")
            running = pool.submit(os.system, {}, SLEEPER.format("parsl.fifo"))
            flux.job.cancel(*sleeper_in("parsl.fifo"), "enough")
            self.refuses(flux.job.JobException, "cancel: enough", running.result)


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

    def test_batch_jobs(self):
        from executorlib import FluxClusterExecutor

        fifo = Path("batch.fifo").absolute()
        os.mkfifo(fifo)
        with FluxClusterExecutor(disable_dependencies=True) as pool:
            running = pool.submit(os.system, f"flux getattr jobid >{fifo}; sleep 300")
            jobid = flux.job.JobID(fifo.read_text())
            self.assertTrue(running.cancel())
            self.assertEqual(flux.job.result(self.h, jobid).result, "CANCELED")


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


class Snakemake(Case):
    RULES = f"""
rule whole:
    input: "1.part", "2.part"
    output: "whole"
    shell: "cat {{input}} >{{output}}"
rule part:
    output: "{{n}}.part"
    shell: "echo $FLUX_JOB_ID >{{output}}"
rule bad:
    output: "bad"
    shell: "exit 3"
rule slow:
    output: "slow"
    shell: "{SLEEPER.format("../snake.fifo")}"
"""

    def make(self, target):
        folder = Path(f"snake-{target}")
        folder.mkdir()
        (folder / "Snakefile").write_text(self.RULES)
        (folder / "python").symlink_to("/usr/bin/python3")  # its jobs run `python`
        path = f"{folder.absolute()}:{os.environ['PATH']}"
        return subprocess.Popen(
            ["/usr/bin/snakemake", "--flux", "--jobs=2", target],
            cwd=folder,
            env={**os.environ, "PATH": path, "CI": "true"},  # or it polls every 10 s
            stderr=subprocess.PIPE,
            text=True,
        )

    def test_jobs(self):
        os.mkfifo("snake.fifo")
        whole, bad, slow = map(self.make, ["whole", "bad", "slow"])

        # Its own cancel, on Ctrl-C, fails before it reaches Flux.
        flux.job.cancel(*sleeper_in("snake.fifo"), "enough")
        self.assertIn("type=cancel: enough", slow.communicate()[1])
        self.assertIn("Error in rule bad", bad.communicate()[1])
        self.assertIn("3 of 3 steps (100%) done", whole.communicate()[1])
        self.assertEqual([s.returncode for s in (whole, bad, slow)], [0, 1, 1])
        parts = Path("snake-whole/whole").read_text().split()
        results = [flux.job.result(self.h, jobid).result for jobid in parts]
        self.assertEqual(results, ["COMPLETED"] * 2)
