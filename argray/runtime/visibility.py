"""Checking, before any work, that every node of a cluster sees a run's files."""

import glob
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import ray
from upath import UPath

from argray.errors import UserError, plain_errors
from argray.files import SAMPLE, locate, names_in, write_bytes
from argray.runtime.progress import say
from argray.runtime.workers import Workers, live_nodes, possible_nodes
from argray.settings import Role, Settings

_LAUNCH_SECONDS = 20 * 60


def local_paths(config: Settings) -> Iterator[UPath]:
    """Yield the files and folders of this machine that the settings name as inputs."""
    for name, value in config:
        if value and config.has_role(name, Role.READ):
            for path in map(locate, [value] if isinstance(value, str) else value):
                if not path.protocol and not path.is_relative_to(locate(SAMPLE)):
                    yield from [path] if path.exists() else map(locate, sorted(glob.glob(str(path))))  # noqa: PTH207


def _look(paths: Sequence[UPath]) -> list[object]:
    """Return each path's listing or size, which is enough to tell it from another of the same name."""
    with plain_errors():
        return [
            names_in(path) if path.is_dir() else path.stat().st_size if path.exists() else None
            for path in paths
        ]


def check_visible(out: UPath, config: Settings, workers: Workers) -> None:
    """Refuse to start unless every node of the cluster sees the output folder and the local inputs."""
    if len(possible_nodes()) == 1:
        return
    token = out / "_work" / "scratch" / uuid.uuid4().hex
    paths = [token, *local_paths(config)]
    look = ray.remote(num_cpus=0)(_look)
    places: dict[str, dict[str, Any]] = {
        node["NodeManagerAddress"] + f" ({node['NodeID'][:8]})": {
            "label_selector": {"ray.io/node-id": node["NodeID"]}
        }
        for node in ray.nodes()
        if node["Alive"]
    }
    if not workers.room(live_nodes()) and not all(path.protocol for path in paths):
        say("Waiting for a worker node, to check that it sees the local paths")
        places["that was just started"] = {"num_cpus": workers.cpus, "num_gpus": workers.gpus}
    write_bytes(token, b"")
    try:
        ours = _look(paths)
        for node, answer in {name: look.options(**at).remote(paths) for name, at in places.items()}.items():
            try:
                theirs = ray.get(answer, timeout=_LAUNCH_SECONDS)
            except ray.exceptions.GetTimeoutError:
                raise OSError(f"no answer from the node {node}. Run the command again.") from None
            except ray.exceptions.RayTaskError as error:
                cause = str(error.cause).strip().splitlines()[-1]
                raise UserError(f"the node {node} cannot run argray on {out}: {cause}") from None
            except ray.exceptions.RayError:  # a node that has just died needs no files
                continue
            for path, here, there in zip([out, *paths[1:]], ours, theirs, strict=True):
                if here != there:
                    raise UserError(
                        f"the node {node} does not see {path}. On a cluster, use s3:// addresses, "
                        "or a folder that every node mounts."
                    )
    finally:
        token.unlink(missing_ok=True)
