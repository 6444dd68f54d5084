"""A Ray cluster on one machine. Each node has its own disk, processes and network.

The networks are joined by a bridge that has no route out.
"""

import os
import re
import secrets
import shutil
import subprocess
import sysconfig
import time
import venv
from contextlib import suppress
from pathlib import Path

import psutil

from argray.files import cache_folder
from argray.models.checkpoint import find_checkpoint, fingerprint

ROOT = Path(__file__).parents[2]
_SUBMIT = re.search(r"^ray (job submit .*?)-- ", (ROOT / "docs/clusters.md").read_text(), re.MULTILINE)[
    1
].split()
"""The words with which the manual submits a job."""
_NET = "10.77.0"
_SWITCHES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",  # nodes talk over the bridge, not loopback
    "RAY_health_check_period_ms": "500",  # so that a killed node is soon missed
    "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": "3",  # and soon given up
    "RAY_idle_worker_killing_time_threshold_ms": "60000",  # or a small node starts a process for each task
    "GLOO_SOCKET_IFNAME": "eth0",
    "AWS_ENDPOINT_URL": f"http://{_NET}.1:8333",
}


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"{condition} did not come true"
        time.sleep(0.1)
    return found


def _ip(command):
    subprocess.run(["ip", *command.split()], check=True)


class Job:
    def __init__(self, command, environment, log):
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=file, stderr=file)

    def until(self, condition):
        def still_running():
            assert self.process.poll() is None, self.log.read_text()
            return condition()

        return until(still_running)

    def _ended(self, status):
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(480)
        said = self.log.read_text()
        assert f"' {status}" in said and (self.process.returncode == 0) == (status == "succeeded"), said
        assert "Traceback" not in said, said
        return said

    def succeeds(self):
        return self._ended("succeeded")

    def fails(self):
        return self._ended("failed")


class Cluster:
    """Node 0 is the head, with no CPU; the others have one each. Each sees its own files at `disk`."""

    def __init__(self, folder, models):
        self.folder, self.disk, self.models, self.nodes = folder, folder / "d", models, {}
        self.disk.mkdir()
        _ip("link add bridge0 address 02:00:00:00:00:01 up type bridge")
        _ip(f"address add {_NET}.1/24 dev bridge0")
        venv.create(folder / "env")
        (self.packages,) = folder.glob("env/lib/*/site-packages")
        (self.packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        self.ray = [str(folder / "env/bin/python"), "-m", "ray.scripts.scripts"]
        self.environment = os.environ | _SWITCHES | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self.environment["PATH"] = f"{folder}/env/bin:{os.environ['PATH']}"

    def disk_of(self, number):
        return self.folder / str(number)

    def _new_disk(self, number):
        """With the models in its caches, since there is no network."""
        disk = self.disk_of(number)
        shutil.rmtree(disk, ignore_errors=True)
        disk.mkdir()
        (disk / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        for name in self.models:
            stored = next(each for each in find_checkpoint(name).parents if each.name.startswith("models--"))
            shutil.copytree(stored, disk / "hub" / stored.name, ignore=shutil.ignore_patterns("blobs"))
            if (made := cache_folder() / "models" / fingerprint(name)).exists():
                shutil.copytree(made, disk / "argray" / "models" / made.name)

    def start(self, number):
        self._new_disk(number)
        address = f"{_NET}.{10 + number}"
        role = [f"--address={_NET}.10:6379", "--num-cpus=1"] if number else ["--head", "--num-cpus=0"]
        command = [*self.ray, "start", "--block", *role, f"--node-ip-address={address}"]
        command += ["--object-store-memory=100000000"]
        script = (
            f"read cable; ip link set lo up && ip address add {address}/24 dev eth0 && "
            f'ip link set eth0 up && mount --bind {self.disk_of(number)} {self.disk} && "$@"; exit'
        )
        own = dict.fromkeys(("HOME", "TMPDIR", "RAY_TMPDIR", "XDG_CACHE_HOME", "HF_HOME"), str(self.disk))
        log = self.folder / f"{number}.log"
        with log.open("w") as file:
            self.nodes[number] = node = psutil.Popen(
                [
                    "unshare",
                    "--net",
                    "--pid",
                    "--kill-child",
                    "--mount-proc",
                    "sh",
                    "-c",
                    script,
                    "sh",
                    *command,
                ],
                cwd=self.folder if number else ROOT,
                env=self.environment | own,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
            )
        until(node.children)
        far_end = f"name eth0 address 02:00:00:00:01:0{number} netns {node.pid}"
        _ip(f"link add node{node.pid} master bridge0 up type veth peer {far_end}")
        node.stdin.close()
        until(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()

    def kill(self, number):
        """With all its processes at once, as when a machine is taken away."""
        node = self.nodes.pop(number)
        with suppress(psutil.NoSuchProcess):
            node.kill()
        node.wait()

    def processes(self, start):
        """Those whose command line starts so, on any node."""
        found = []
        for each in (child for node in self.nodes.values() for child in node.children(recursive=True)):
            with suppress(psutil.Error):
                found += [each] if " ".join(each.cmdline()).startswith(start) else []
        return found

    def submit(self, script, *arguments, upload=True):
        command = ["nsenter", f"--net=/proc/{self.nodes[0].pid}/ns/net"]  # the dashboard is on its loopback
        command += [*self.ray, *_SUBMIT, *["--working-dir", "."] * upload, "--"]
        command += ["python", script, *map(str, arguments)]
        log = self.folder / f"{Path(script).stem}-{secrets.token_hex(3)}.log"
        return Job(command, self.environment, log)
