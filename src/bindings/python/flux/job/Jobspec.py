"""A job's description (RFC 14), and ways to make one of version 1 (RFC 25)."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

from flux.job.attributes import Attributes, Path
from flux.job.validate import check_command, check_count, check_jobspec


class Jobspec(Attributes):
    def __init__(
        self,
        resources: Sequence[Any],
        tasks: Sequence[Any],
        attributes: dict[str, Any],
        version: int,
    ) -> None:
        check_jobspec(resources, tasks, attributes)
        self.jobspec = {
            "resources": resources,
            "tasks": tasks,
            "attributes": attributes,
            "version": version,
        }

    def __str__(self) -> str:
        return str(self.jobspec)

    def __iter__(self) -> Iterator[Any]:
        return (resource for _, resource, _ in self.resource_walk())

    @property
    def resources(self) -> Any:
        return self.jobspec["resources"]

    @property
    def tasks(self) -> Any:
        return self.jobspec["tasks"]

    @property
    def version(self) -> Any:
        return self.jobspec["version"]

    def resource_walk(self) -> Iterator[tuple[Any, Any, int]]:
        """Yield each resource with its parent, and how many there are in all."""

        def walk(parent: Any, inside: Any, times: int) -> Iterator[Any]:
            for resource in inside:
                count = times * resource["count"]
                yield parent, resource, count
                yield from walk(resource, resource.get("with", []), count)

        return walk(None, self.resources, 1)

    def resource_counts(self) -> dict[str, int]:
        counts: dict[str, int] = defaultdict(int)
        for _, resource, count in self.resource_walk():
            counts[resource["type"]] += count
        return counts

    def dumps(self, **kwargs: Any) -> str:
        kwargs.setdefault("ensure_ascii", False)
        return json.dumps(self.jobspec, **kwargs)


class JobspecV1(Jobspec):
    def __init__(
        self,
        resources: Sequence[Any],
        tasks: Sequence[Any],
        attributes: dict[str, Any],
        version: int = 1,
    ) -> None:
        super().__init__(resources, tasks, attributes, version)
        if version != 1:
            raise ValueError(f"version must be 1, not {version!r}")
        if "system" not in attributes:
            raise ValueError("attributes.system is a required key")
        if "duration" not in attributes["system"]:
            raise ValueError("attributes.system.duration is a required key")
        if not isinstance(attributes["system"]["duration"], (int, float)):
            raise ValueError("attributes.system.duration must be a number")

    @classmethod
    def from_command(
        cls,
        command: Sequence[str],
        num_tasks: int = 1,
        cores_per_task: int = 1,
        gpus_per_task: int | None = None,
        num_nodes: int | None = None,
        exclusive: bool = False,
        duration: float | str | timedelta | None = None,
        environment: Mapping[str, str] | None = None,
        env_expand: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        rlimits: Mapping[str, int] | None = None,
        name: str | None = None,
        input: Path | None = None,
        output: Path | None = None,
        error: Path | None = None,
        label_io: bool = False,
        unbuffered: bool = False,
        queue: str | None = None,
        bank: str | None = None,
    ) -> JobspecV1:
        """A job that runs command, by default with this process's environment."""
        resource, count = _lay_out(
            num_tasks, cores_per_task, gpus_per_task, num_nodes, exclusive
        )
        task = {"command": command, "slot": "task", "count": count}
        spec = cls([resource], [task], {"system": {"duration": 0}})
        spec.environment = os.environ if environment is None else environment
        if output in ("none", "kvs"):
            output = None
        for key, value in _given(
            duration=duration, cwd=cwd, stdin=input, stdout=output, stderr=error
        ):
            setattr(spec, key, value)
        for key, value in _given(**{"job.name": name}, queue=queue, bank=bank):
            spec.setattr(key, value)
        for key, value in _given(**{"env-expand": env_expand}, rlimit=rlimits):
            spec.setattr_shell_option(key, value)
        for stream, _ in _given(stdout=output, stderr=error) if label_io else ():
            spec.setattr_shell_option(f"output.{stream}.label", True)
        spec.unbuffered = unbuffered
        return spec

    @classmethod
    def per_resource(
        cls,
        command: Sequence[str],
        ncores: int | None = None,
        nnodes: int | None = None,
        per_resource_type: str | None = None,
        per_resource_count: int | None = None,
        gpus_per_node: int | None = None,
        exclusive: bool = False,
        **kwargs: Any,
    ) -> JobspecV1:
        """A job with ncores in all, and so many tasks to each "node" or "core"."""
        slots, cores = _share_cores(ncores, nnodes, exclusive)
        if gpus_per_node is not None and nnodes is None:
            raise ValueError("gpus_per_node needs nnodes")
        spec = cls.from_command(
            command, slots, cores, gpus_per_node, nnodes, exclusive, **kwargs
        )
        if per_resource_type is not None or per_resource_count is not None:
            if per_resource_type not in ("node", "core"):
                raise ValueError("per_resource_type must be 'node' or 'core'")
            check_count(per_resource_count, "per_resource_count")
            spec.setattr_shell_option(
                "per-resource", {"type": per_resource_type, "count": per_resource_count}
            )
        return spec

    @classmethod
    def from_nest_command(
        cls,
        command: Sequence[str],
        num_slots: int = 1,
        cores_per_slot: int = 1,
        gpus_per_slot: int | None = None,
        num_nodes: int | None = None,
        broker_opts: Sequence[str] | None = None,
        exclusive: bool = False,
        conf: dict[str, Any] | str | None = None,
        **kwargs: Any,
    ) -> JobspecV1:
        """A job that is an instance, with command as its initial program.

        conf is its configuration: a dict, or text in JSON or TOML.
        """
        if command:
            check_command(command)
        is_toml = isinstance(conf, str) and not conf.lstrip().startswith("{")
        conf_file = "conf.toml" if is_toml else "conf.json"
        broker = ["flux", "broker", *(broker_opts or [])]
        if conf is not None:
            broker.append("-c{{tmpdir}}/" + conf_file)
        spec = cls.from_command(
            [*broker, *command],
            num_slots,
            cores_per_slot,
            gpus_per_slot,
            num_nodes,
            exclusive,
            **kwargs,
        )
        spec.setattr_shell_option("per-resource.type", "node")
        spec.setattr_shell_option("mpi", "none")
        spec.setattr_shell_option("exit-timeout", "none")
        if conf is not None:
            spec.add_file(conf_file, conf, encoding="utf-8")
        return spec

    @classmethod
    def from_batch_command(
        cls,
        script: str,
        jobname: str,
        args: Sequence[str] | None = None,
        num_slots: int = 1,
        cores_per_slot: int = 1,
        gpus_per_slot: int | None = None,
        num_nodes: int | None = None,
        broker_opts: Sequence[str] | None = None,
        exclusive: bool = False,
        conf: dict[str, Any] | str | None = None,
        **kwargs: Any,
    ) -> JobspecV1:
        """A job that is an instance, and runs script: its text, not its path."""
        if not script.startswith("#!"):
            raise ValueError(f"{jobname} does not appear to start with '#!'")
        spec = cls.from_nest_command(
            ["{{tmpdir}}/script", *(args or [])],
            num_slots,
            cores_per_slot,
            gpus_per_slot,
            num_nodes,
            broker_opts,
            exclusive,
            conf,
            **{"name": jobname, **kwargs},
        )
        spec.add_file("script", script, perms=0o700, encoding="utf-8")
        return spec


def _given(**values: Any) -> list[tuple[str, Any]]:
    return [(key, value) for key, value in values.items() if value is not None]


def _share_cores(
    cores: int | None, nodes: int | None, exclusive: bool
) -> tuple[int, int]:
    """The number of slots, and the cores in each."""
    for name, count in _given(ncores=cores, nnodes=nodes):
        check_count(count, name)
    if cores and nodes:
        if cores % nodes:
            raise ValueError(f"{cores} cores do not divide evenly among {nodes} nodes")
        return nodes, cores // nodes
    if cores:
        return cores, 1
    if nodes and exclusive:
        return nodes, 1
    raise ValueError("give ncores, or nnodes and exclusive")


def _lay_out(
    tasks: int, cores: int, gpus: int | None, nodes: int | None, exclusive: bool
) -> tuple[dict[str, Any], dict[str, int]]:
    """The top resource, and the count of the tasks in it."""
    check_count(tasks, "task count")
    check_count(cores, "cores per task")
    inside = [{"type": "core", "count": cores}]
    if gpus is not None:
        check_count(gpus, "gpus per task", least=0)
    if gpus:
        inside.append({"type": "gpu", "count": gpus})
    slot = {"type": "slot", "count": tasks, "with": inside, "label": "task"}
    if nodes is None:
        if exclusive:
            raise ValueError("exclusive can only be set with a node count")
        return slot, {"per_slot": 1}

    check_count(nodes, "node count")
    if nodes > tasks:
        raise ValueError("node count must not be greater than task count")
    slot["count"] = (tasks + nodes - 1) // nodes
    node = {"type": "node", "count": nodes, "with": [slot]}
    if exclusive:
        node["exclusive"] = True
    return node, {"total": tasks} if tasks % nodes else {"per_slot": 1}
