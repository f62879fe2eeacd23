#!/usr/bin/env python3
"""Runs jobs on node0 to node4 of t/testcluster while it does them harm, and
then audits what ran against what was acknowledged.

The seed fixes the faults and their order, but not the instant that each meets.
"""
import argparse
import collections
import contextlib
import json
import os
import random
import signal
import subprocess as sp
import sys
import time
from pathlib import Path

HOSTS = [f"node{rank}" for rank in range(5)]
SITE = """[bootstrap]
curve_cert = "curve.cert"
default_port = 8050
default_bind = "tcp://eth0:%p"
default_connect = "tcp://%h:%p"
hosts = [{host="node[0-4]"}, {host="node[3-4]", parent="node1"}]
"""

# What is submitted for each fault.  See chaos-task for the last three fields.
Kind = collections.namedtuple("Kind", "count nodes retries status lines beats")
ROUND = {
    "long": Kind(1, 1, 20, "0", 10, 70),
    "longwide": Kind(1, 2, 20, "0", 10, 10),
    "loud": Kind(2, 2, 20, "0", 4000, 0),
    "plain": Kind(206, 1, 0, "0", 0, 0),
    "wide": Kind(20, 3, 20, "0", 0, 0),
    "failing": Kind(50, 1, 0, "7", 0, 0),
    "flaky": Kind(20, 1, 20, "flaky", 0, 0),
    "retried": Kind(200, 1, 20, "0", 0, 0),
}
ROUND_SIZE = sum(kind.count for kind in ROUND.values())


def flux(*args, check=True):
    return sp.run(["flux", *args], text=True, stdout=sp.PIPE, check=check,
                  stderr=None if check else sp.DEVNULL, timeout=120).stdout


def await_(what, condition):
    """The limit only turns a hang into a failure."""
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            for look in "jobs -c30", "resource list", "overlay status":
                print(flux(*look.split(), check=False))
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.1)


def processes(*pattern):
    """Pids are the cluster's own, so no other process can be among them."""
    found = sp.run(["pgrep", "-r", "D,R,S,T", *pattern], stdout=sp.PIPE)
    return [int(pid) for pid in found.stdout.split()]


class Cluster:
    def __init__(self, rng, settings):
        self.rng, self.settings, self.brokers = rng, settings, {}
        Path("site.toml").write_text(SITE)
        flux("keygen", "curve.cert")
        os.environ["FLUX_URI"] = f"local://{Path.cwd()}/node0.socket"
        for host in HOSTS:
            self.start(host)
        self.await_whole()

    def start(self, host):
        state = ["-Sstatedir=state"] if host == "node0" else []
        # `testcluster exec` would come between us and the broker's pid.
        holder = Path("/run/testcluster/hosts", host).read_text().strip()
        with open(f"{host}.log", "a") as log:
            self.brokers[host] = sp.Popen(
                ["nsenter", "-t", holder, "-n", "-u", "-i", "-m",
                 "env", "-u", "FLUX_URI", "-C", Path.cwd(),
                 "flux", "start", "-c", "site.toml", "-Sbroker.rc2_none=1",
                 f"-Slocal-uri=local://{Path.cwd()}/{host}.socket",
                 "-Sbroker.quorum=1", *state, *self.settings],
                stdin=sp.DEVNULL, stdout=log, stderr=log)

    def await_whole(self):
        def whole():
            for host, broker in self.brokers.items():
                if broker.poll() is not None:
                    sys.exit(f"{host} ended with status {broker.returncode}")
            up = flux("resource", "list", "-sup", "-no{nnodes}", check=False)
            return up.split() == [str(len(HOSTS))]
        await_("all nodes to be up", whole)

    def stop(self):
        flux("shutdown", "--quiet")
        for host, broker in self.brokers.items():
            if broker.wait(60) != 0:
                sys.exit(f"{host} ended with status {broker.returncode}")

    # Each fault lasts while its block runs.

    @contextlib.contextmanager
    def kill_broker(self, host):
        self.brokers[host].kill()
        if self.brokers[host].wait() != -signal.SIGKILL:
            sys.exit(f"{host} had already ended")
        yield
        self.start(host)

    def kill_leader(self, _):
        return self.kill_broker("node0")

    @contextlib.contextmanager
    def stop_broker(self, host):
        self.brokers[host].send_signal(signal.SIGSTOP)
        yield
        self.brokers[host].send_signal(signal.SIGCONT)

    @contextlib.contextmanager
    def cut(self, host):
        sp.run(["testcluster", "cut", host], check=True)
        yield
        sp.run(["testcluster", "heal", host], check=True)

    def kill_one(self, pids):
        with contextlib.suppress(ProcessLookupError):
            for pid in self.rng.sample(pids, min(len(pids), 1)):
                os.kill(pid, signal.SIGKILL)
        return contextlib.nullcontext()

    def kill_warm_shell(self, _):
        return self.kill_one(self.shells(lambda pid, parent, sid: pid == sid))

    def kill_job_shell(self, _):
        return self.kill_one(self.shells(lambda pid, parent, sid: parent == sid))

    def shells(self, wanted):
        """A task has their name too, until its exec.  A warm shell leads its
        session, and job shells are its children."""
        found = sp.run(["ps", "-C", "flux-shell", "-o", "state=,pid=,ppid=,sid="],
                       text=True, stdout=sp.PIPE, check=False).stdout
        return [int(ids[0]) for state, *ids in map(str.split, found.splitlines())
                if state != "Z" and wanted(*ids)]


class Workload:
    """A workflow tool: it repeats a submission until that is acknowledged."""

    def __init__(self):
        self.ids = {}  # by name
        self.kinds = {}

    def send(self, key, kind):
        return sp.Popen(
            ["flux", "submit", f"--key={key}", f"--cc=1-{kind.count}",
             f"-N{kind.nodes}", f"-n{kind.nodes}", f"--retry={kind.retries}",
             "chaos-task", key + ".{cc}", kind.status, str(kind.lines),
             str(kind.beats)], text=True, stdout=sp.PIPE, stderr=sp.DEVNULL)

    def receive(self, key, kind, command):
        ids = command.communicate(timeout=120)[0].split()
        for copy, jobid in enumerate(ids, 1):
            name = f"{key}.{copy}"
            self.kinds[name] = kind
            if self.ids.setdefault(name, jobid) != jobid:
                sys.exit(f"{name} was {self.ids[name]}, and is now {jobid}")
        return command.returncode == 0 and len(ids) == kind.count

    @contextlib.contextmanager
    def submitting(self, number):
        batch = [(f"{name}{number}", kind) for name, kind in ROUND.items()]
        commands = [self.send(*each) for each in batch]
        yield
        for each, command in zip(batch, commands):
            self.receive(*each, command)
            await_(f"{each[0]} to be acknowledged",
                   lambda: self.receive(*each, self.send(*each)))


def has_fewer(count, state):
    ids = flux("jobs", f"-f{state}", f"-c{count}", "-no{id}")
    return len(ids.split()) < count


# A fault, and the seconds that it may last.  These must harm no job...
HARMLESS = [("kill_leader", 0.3)] * 3 + [("cut", 0.5), ("stop_broker", 0.3)]
# ...and these come with a timeout of 2 s, and a lease of 3.
HARMFUL = [("kill_leader", 0.3), ("kill_broker", 0.5), ("kill_warm_shell", 0),
           ("kill_job_shell", 0), ("cut", 4.5), ("stop_broker", 4.5),
           ("kill_broker", 0.5), ("cut", 0.5)]
SHORT_LEASE = ["-Stbon.timeout=2s", "-Sbroker.grace-period=2s"]


def deal(rng, faults):
    while True:
        yield from rng.sample(faults, len(faults))


def torment(cluster, workload, rng, faults, rounds):
    deck = deal(rng, faults)
    for number in range(rounds):
        with workload.submitting(number), contextlib.ExitStack() as stack:
            # At times there are two at once, on different hosts.
            for host in rng.sample(HOSTS[1:], rng.choice([1, 1, 2])):
                fault, longest = next(deck)
                time.sleep(rng.uniform(0, 0.3))
                if cluster.brokers["node0"].poll() and fault == "kill_leader":
                    continue
                print(f"{time.time():.3f} round {number}: {fault}",
                      *[host] * (fault in ("cut", "stop_broker",
                                           "kill_broker")), flush=True)
                stack.enter_context(getattr(cluster, fault)(host))
                stack.callback(time.sleep, rng.uniform(longest / 2, longest))
        cluster.await_whole()
        await_("the queue to shorten", lambda: has_fewer(100, "pending"))
    Path("calm").touch()
    await_("all jobs to end", lambda: has_fewer(1, "active"))


def by_job(lines):
    """From lines of 'NAME ATTEMPT TASK WORD...', in their order."""
    found = collections.defaultdict(list)
    for line in lines:
        name, attempt, task, *words = line.split()
        found[name].append((int(attempt), int(task), *words))
    return found


def audit_job(kind, job, diary, output, harmless):
    """Yields what is wrong with a job."""
    last = job.get("attempt", 0)
    begun = [entry for entry in diary if entry[2] == "begin"]
    attempts = [entry[0] for entry in diary]
    if len(set(begun)) != len(begun):
        yield "an attempt was started twice"
    if any(entry[3] != job["jobid"] for entry in begun):
        yield "it ran under another id"
    if attempts != sorted(attempts):
        yield "an attempt was alive after the next had begun"
    if max(attempts, default=0) > last or last > kind.retries:
        yield "it had more attempts than its record says, or allows"
    if harmless and last != (kind.status == "flaky"):
        yield "it was retried for no reason"

    whole = ["first", *map(str, range(1, kind.lines + 1)), "last"]
    printed = collections.defaultdict(list)
    for attempt, task, *words in output:
        printed[attempt, task].append(" ".join(words))
    if any(words != whole[:len(words)] for words in printed.values()):
        yield "its output has a gap or a repeat"

    exception = job["exception"].get("type")
    if exception and job["exception"].get("severity") == 0:
        if (harmless or last < kind.retries
                or exception not in ("node-failure", "exec")):
            yield "it failed for no reason"
        if job["result"] != "FAILED":
            yield "its failure is not in its result"
        return
    status = "0" if kind.status == "flaky" else kind.status
    if job["returncode"] != int(status):
        yield f"its status is not {status}"
    for task in range(kind.nodes):
        if (last, task, "end", status) not in diary:
            yield f"task {task} did not run to its end"
        if printed[last, task] != whole:
            yield f"the output of task {task} is not whole"


def audit(workload, harmless):
    """Yields what is wrong."""
    jobs = json.loads(flux("jobs", "-a", "-c0", "--json"))["jobs"]
    jobs = {job["jobid"]: job for job in jobs}
    diaries = by_job(Path("diary").read_text().splitlines())
    outputs = by_job(flux("watch", "--all", "-c0", check=False).splitlines())
    for name, jobid in workload.ids.items():
        if jobid not in jobs:
            yield f"{name} ({jobid}) was lost"
            continue
        for fault in audit_job(workload.kinds[name], jobs[jobid],
                               diaries[name], outputs[name], harmless):
            log = flux("job", "eventlog", jobid)
            yield f"{name} ({jobid}): {fault}\n{log}"
    if len(jobs) > len(workload.ids):
        yield "there are jobs that were never acknowledged"
    if processes("chaos-task"):
        yield "tasks are still running"
    if flux("resource", "list", "-sallocated", "-no{ncores}").split() != ["0"]:
        yield "cores are still allocated"
    failed = sum(job["exception"].get("severity") == 0
                 for job in jobs.values())
    print(f"{len(jobs)} jobs, {failed} failed by a fault,",
          sum(job.get("attempt", 0) for job in jobs.values()), "retries")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", choices=["harmless", "harmful"])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    args = parser.parse_args()
    if not Path("/run/testcluster/hosts").is_dir():
        sys.exit("this runs only inside t/testcluster")

    harmless = args.faults == "harmless"
    cluster = Cluster(random.Random(args.seed),
                      [] if harmless else SHORT_LEASE)
    workload = Workload()
    try:
        torment(cluster, workload, random.Random(args.seed),
                HARMLESS if harmless else HARMFUL, args.jobs // ROUND_SIZE)
        wrong = [fault for fault, _ in zip(audit(workload, harmless),
                                           range(10))]
        cluster.stop()
    except BaseException:  # so that the next test has the cluster to itself
        for pid in processes("-x", "flux-broker|flux-shell"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        raise
    sys.exit("\n".join(wrong) or 0)


if __name__ == "__main__":
    main()
