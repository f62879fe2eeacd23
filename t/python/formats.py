import random
import subprocess
from datetime import timedelta

from flux.hostlist import Hostlist
from flux.idset import IDset
from flux.job import JobID, JobspecV1
from support import Case, sh


def command(*words):
    return subprocess.check_output(["flux", *words], text=True).split()


class Formats(Case):
    def test_job_ids_agree_with_the_command(self):
        rng = random.Random(1)
        ids = [JobID(rng.getrandbits(rng.randrange(1, 64))) for _ in range(50)]
        for form in ("f58", "hex", "dothex", "kvs"):
            texts = command("job", "id", f"--to={form}", *(i.dec for i in ids))
            self.assertEqual([getattr(i, form) for i in ids], texts)
            self.assertEqual(list(map(JobID, texts)), ids)
        self.assertEqual(f"{JobID('ƒKowqDn')!r} {JobID(5)}", "JobID(12345678901) f6")
        for bad in ("zz", "", "f0", "1_0", str(1 << 64), None, 1.5):
            self.refuses(ValueError, "not a valid Flux jobid", JobID, bad)
        self.refuses(OverflowError, "-1", JobID, -1)

    def test_idset(self):
        ids = IDset("[1-3,5]")
        self.assertEqual(ids.expand(), [1, 2, 3, 5])
        self.assertEqual((ids.first(), ids.next(3), ids.last()), (1, 5, 5))
        self.assertEqual(f"{ids + '4'} {ids - 2} {ids & [5, 6]}", "1-5 1,3,5 5")
        for bad in ("3-1", "x", "3,1", "1,", [-1]):
            self.assertRaises(ValueError, IDset, bad)
        self.refuses(TypeError, "integers", ids.set, "a")

    def test_hostlist(self):
        hosts = Hostlist("a[08-10],b,b,c[1-2].x")
        self.assertEqual(hosts.expand(), "a08 a09 a10 b b c1.x c2.x".split())
        self.assertEqual(f"{hosts[0]} {hosts[1:4]}", "a08 a[09-10],b")
        self.assertEqual(str(Hostlist("n3,n1,n2,n1,n10").uniq()), "n[1-3,10]")
        for bad in ("a[1-", "a[3-1]", "a]", "a[0-9999999999]"):
            self.refuses(ValueError, "Invalid hostlist", Hostlist, bad)
        self.assertRaises(TypeError, Hostlist, 1)
        self.refuses(FileNotFoundError, "q", hosts.index, "q")

    def test_any_hosts_survive_compression(self):
        rng = random.Random(1)
        for _ in range(300):
            hosts = [
                rng.choice(["n", "m"]) + rng.choice(["", "8", "9", "09", "10", "011"])
                for _ in range(6)
            ]
            self.assertEqual(Hostlist(str(Hostlist(hosts))).expand(), hosts)

    def test_tasks_are_spread_over_nodes(self):
        spec = sh("", num_tasks=5, num_nodes=2, gpus_per_task=1, exclusive=True)
        (node,) = spec.resources
        self.assertEqual((node["count"], node["exclusive"]), (2, True))
        self.assertEqual(node["with"][0]["count"], 3)
        self.assertEqual(node["with"][0]["with"][1], {"type": "gpu", "count": 1})
        self.assertEqual(spec.tasks[0]["count"], {"total": 5})

    def test_cores_are_shared_among_nodes(self):
        for options, counts in [
            ({"ncores": 3}, {"slot": 3, "core": 3}),
            ({"nnodes": 2, "exclusive": True}, {"node": 2, "slot": 2, "core": 2}),
            (
                {"nnodes": 2, "ncores": 6, "gpus_per_node": 2},
                {"node": 2, "slot": 2, "core": 6, "gpu": 4},
            ),
        ]:
            spec = JobspecV1.per_resource(["a"], **options)
            self.assertEqual(spec.resource_counts(), counts)
            self.assertEqual([resource["type"] for resource in spec], list(counts))
        for pattern, options in [
            ("give ncores", {"nnodes": 2}),
            ("evenly", {"nnodes": 2, "ncores": 5}),
            ("needs nnodes", {"ncores": 2, "gpus_per_node": 1}),
            ("per_resource_type", {"ncores": 2, "per_resource_count": 1}),
            ("per_resource_count", {"ncores": 2, "per_resource_type": "core"}),
        ]:
            self.refuses(ValueError, pattern, JobspecV1.per_resource, ["a"], **options)

    def test_output_options(self):
        for output in None, "none", "kvs":
            system = sh("", output=output, label_io=True).attributes["system"]
            self.assertNotIn("shell", system)
        spec = sh("", output="o", label_io=True, unbuffered=True)
        self.assertTrue(spec.unbuffered)
        spec.unbuffered = False
        self.assertEqual(
            spec.getattr("shell.options.output.stdout"),
            {"type": "file", "path": "o", "label": True},
        )

    def test_attributes(self):
        spec = sh("", duration="1.5m")
        self.assertEqual((spec.duration, spec.cwd, spec.stdout), (90, None, None))
        spec.duration = timedelta(seconds=3)
        spec.cpus_per_task = 2  # as Snakemake's plugin does
        spec.setattr("system.job.name", "a")
        spec.setattr("user.x", 1)
        self.assertEqual((spec.duration, spec.getattr("job.name")), (3, "a"))
        self.assertEqual(spec.attributes["user"], {"x": 1})
        self.assertRaises(KeyError, spec.getattr, "nothing")

    def test_bad_jobspecs(self):
        self.refuses(TypeError, "list of strings", JobspecV1.from_command, "a b")
        self.refuses(TypeError, "empty", JobspecV1.from_command, [])
        self.refuses(TypeError, "resources", JobspecV1, 1, [], {})
        good, slot = sh(""), {"type": "slot", "count": 1}
        self.refuses(ValueError, "label", JobspecV1, [slot], good.tasks, {})
        soon = {"system": {"duration": "soon"}}
        self.refuses(ValueError, "number", JobspecV1, good.resources, good.tasks, soon)
        self.refuses(ValueError, "#!", JobspecV1.from_batch_command, "true", "x")
        for kind, pattern, options in [
            (ValueError, "task count", {"num_tasks": 0}),
            (ValueError, "cores per task", {"cores_per_task": None}),
            (ValueError, "node count", {"num_nodes": 2}),
            (ValueError, "exclusive", {"exclusive": True}),
            (ValueError, "duration", {"duration": -1}),
            (ValueError, "duration", {"duration": "soon"}),
            (ValueError, "cwd", {"cwd": 1}),
            (ValueError, "mapping", {"environment": 1}),
            (TypeError, "path", {"output": 1}),
        ]:
            self.refuses(kind, pattern, sh, "", **options)
