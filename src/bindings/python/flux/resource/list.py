"""The scheduler's view of the instance's resources."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from flux.core.handle import Flux
from flux.resource.ResourceSet import ResourceSet
from flux.rpc import RPC


class SchedResourceList:
    def __init__(self, resp: Mapping[str, Any]) -> None:
        self.all = ResourceSet(resp["all"])
        self.down = ResourceSet(resp["down"])
        self.allocated = ResourceSet(resp["allocated"])
        self.up = self.all - self.down
        self.free = self.up - self.allocated
        for state, resources in vars(self).items():
            resources.state = state

    def __getitem__(self, state: str) -> ResourceSet:
        resources: ResourceSet = vars(self)[state]
        return resources


class ResourceListRPC(RPC):
    def get(self) -> SchedResourceList:
        return SchedResourceList(super().get())


def resource_list(flux_handle: Flux) -> ResourceListRPC:
    return ResourceListRPC(flux_handle, "resource.sched-status", nodeid=0)
