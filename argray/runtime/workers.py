"""Fitting a request for workers to the cluster, since Ray waits for ever for those it cannot place."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import ray
import yaml

from argray.errors import UserError
from argray.models.hardware import gpu_problem, without_gpu

_CPUS_A_GPU = 4
_PATIENCE = 60  # seconds
_GPU_PROBLEMS: dict[str, str | None] = {}
"""For each node that was asked, why torch cannot use its GPUs, or None if it can."""


class ClusterNode(NamedTuple):
    cpus: int
    gpus: int

    @classmethod
    def of(cls, resources: Mapping[str, float]) -> "ClusterNode":
        return cls(int(resources.get("CPU", 0)), int(resources.get("GPU", 0)))


@dataclass(frozen=True)
class Workers:
    """How many workers a stage gets, and what each one holds."""

    count: int
    cpus: int
    gpus: int

    def room(self, nodes: Sequence[ClusterNode]) -> int:
        """Count how many such workers fit on these nodes."""
        return sum(min(node.cpus // self.cpus, node.gpus if self.gpus else node.cpus) for node in nodes)


def live_nodes() -> list[ClusterNode]:
    return [ClusterNode.of(node["Resources"]) for node in ray.nodes() if node["Alive"]]


def spare_cpus(workers: Workers) -> int:
    """Count the cluster's CPUs that GPU workers leave idle."""
    idle = sum(node.cpus for node in live_nodes()) - workers.count * workers.cpus
    return max(0, idle) if workers.gpus else 0


def on_cpus(workers: Workers | None) -> Workers | None:
    """Replace GPU workers by a worker for each CPU, for a step that has no use for GPUs."""
    if not (workers and workers.gpus):
        return workers
    return Workers(workers.count * workers.cpus + spare_cpus(workers), 1, 0)


def launchable_nodes(launcher: Mapping[str, Any]) -> list[ClusterNode]:
    """Return the nodes of the cluster that a `cluster.yaml` describes, at its largest."""
    most = launcher.get("max_workers", 0)
    return [
        ClusterNode.of(kind.get("resources", {}))
        for name, kind in launcher.get("available_node_types", {}).items()
        for _ in range(1 if name == launcher["head_node_type"] else min(most, kind.get("max_workers", most)))
    ]


def possible_nodes() -> list[ClusterNode]:
    """Return the live nodes, or all that the autoscaler may start if `ray up` made the cluster."""
    launcher = Path("~/ray_bootstrap_config.yaml").expanduser()
    if os.environ.get("RAY_ADDRESS") and launcher.exists():
        return max(live_nodes(), launchable_nodes(yaml.safe_load(launcher.read_bytes())), key=len)
    return live_nodes()


def fitted(
    nodes: Sequence[ClusterNode], count: int | None, threads: int | None, use_gpu: bool | None
) -> Workers:
    """Fit workers to the nodes, or refuse. A count, `threads` or `use_gpu` of None fits what is there."""
    cpus, gpus = sum(node.cpus for node in nodes), sum(node.gpus for node in nodes)
    gpu = int(gpus > 0 if use_gpu is None else use_gpu)
    count = count or max(1, Workers(0, threads or 1, gpu).room(nodes))
    most = _CPUS_A_GPU if gpu else max(1, cpus // count)
    for share in [threads] if threads else range(most, 0, -1):
        if (workers := Workers(count, share, gpu)).room(nodes) >= count:
            return workers
    asked = f"{count} GPU(s) and " if gpu else ""
    raise UserError(
        f"{count} worker(s) need {asked}{count * (threads or 1)} CPU(s), "
        f"but there are {cpus} CPU(s) and {gpus} GPU(s)" + f" on {len(nodes)} nodes" * (len(nodes) > 1)
    )


def _gpu_problem() -> str | None:
    """Ask torch on each GPU node why it cannot use its GPUs, since Ray counts those of any maker.

    A node that is yet to start, that is lost, or whose GPUs stay busy is taken at its word.
    """
    ask = ray.remote(num_cpus=0, num_gpus=1)(gpu_problem)
    asked = {
        ask.options(label_selector={"ray.io/node-id": node["NodeID"]}).remote(): node["NodeID"]
        for node in ray.nodes()
        if node["Alive"] and ClusterNode.of(node["Resources"]).gpus and node["NodeID"] not in _GPU_PROBLEMS
    }
    answered, late = ray.wait(list(asked), num_returns=len(asked), timeout=_PATIENCE) if asked else ([], [])
    _GPU_PROBLEMS.update(dict.fromkeys(asked.values()))
    for answer in answered:
        with suppress(ray.exceptions.RayError):
            _GPU_PROBLEMS[asked[answer]] = ray.get(answer)
    for answer in late:
        ray.cancel(answer, force=True)
    problems = (_GPU_PROBLEMS.get(node["NodeID"]) for node in ray.nodes() if node["Alive"])
    return next(filter(None, problems), None)


def plan_workers(count: int | None, threads: int | None = None, use_gpu: bool | None = False) -> Workers:
    """Fit a request for workers to the running cluster, on CPUs if its GPUs are unusable and optional."""
    if use_gpu is not False and (problem := _gpu_problem()):
        without_gpu(problem, required=bool(use_gpu))
        use_gpu = False
    return fitted(possible_nodes(), count, threads, use_gpu)
