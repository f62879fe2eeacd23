"""What an instance has, and how much of it is in use."""

from flux.resource.list import SchedResourceList, resource_list
from flux.resource.ResourceSet import ResourceSet

__all__ = ["ResourceSet", "SchedResourceList", "resource_list"]
