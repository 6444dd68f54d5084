"""Whole runs of the command, each with a Ray of its own."""

import atexit
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from argray.files import cache_folder
from argray.models.checkpoint import find_checkpoint

pytestmark = pytest.mark.slow

_ADDRESS = re.compile(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"')
_RAY_SWITCHES = ("RAY_USAGE_STATS_ENABLED", "RAY_USAGE_STATS_REPORT_URL", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")


class Run:
    """`argray score`, with a mark in its environment by which its descendants can be found."""

    def __init__(self, *arguments, prefix=(), log):
        self.mark, self.log = uuid.uuid4().hex, log
        command = [*prefix, sys.executable, "-m", "argray", "score", *arguments]
        with log.open("w") as file:
            self.process = subprocess.Popen(
                list(map(str, command)),
                env=os.environ | {"ARGRAY_TEST_RUN": self.mark},
                stdout=file,
                stderr=file,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

        atexit.register(self.end)

    def end(self):
        """After a failed test, too."""
        for each in self.processes():
            with suppress(psutil.NoSuchProcess):
                each.kill()

    def processes(self):
        # Ray's workers overwrite their environment with a title, but they keep the session.
        found = []
        for each in psutil.process_iter(["environ", "status"]):
            try:
                ours = (
                    os.getsid(each.pid) == self.process.pid
                    or self.mark in (each.info["environ"] or {}).values()
                )
            except ProcessLookupError:
                continue
            if ours and each.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(each)
        return found

    def wait_for_a_shard(self, out):
        scored = out / "links"
        before = len(list(scored.glob("[!.]*.parquet")))
        while len(list(scored.glob("[!.]*.parquet"))) == before:
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.02)


def test_an_embedded_run_keeps_to_loopback_and_leaves_nothing_behind(
    real_data, sample_threads, tiny_bert, tmp_path
):
    offline = real_data.parent / "offline"
    if not (offline.exists() and os.geteuid() == 0 and shutil.which("ip") and shutil.which("strace")):
        pytest.skip("needs root, iproute2, strace and the `offline` script beside the real data")
    find_checkpoint(tiny_bert)
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    # The script's network has only loopback. Its switches for Ray are undone: argray must set them itself.
    prefix = [
        offline,
        "env",
        *(f"--unset={name}" for name in (*_RAY_SWITCHES, "HF_HUB_OFFLINE")),
        f"HOME={home}",
    ]
    prefix += [
        "strace",
        "--seccomp-bpf",
        "-f",
        "-o",
        trace,
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg,bind",
    ]
    run = Run(
        sample_threads,
        "--workers=2",  # without it, so small an input starts no Ray
        "--embedder",
        tiny_bert,
        "--out",
        tmp_path / "out",
        prefix=prefix,
        log=tmp_path / "log",
    )

    assert run.process.wait(600) == 0, run.log.read_text()
    calls = [line for line in trace.read_text().splitlines() if "bind(" not in line]
    addresses = {a or b for line in calls for a, b in _ADDRESS.findall(line)}
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert run.processes() == []
    assert list(home.iterdir()) == []
    # ONNX Runtime's telemetry first calls out after a short run has ended, but it stores a device id at once.
    assert not (cache_folder().parent / "Microsoft").exists()
    log = run.log.read_text().splitlines()
    assert log[-1].startswith("Wrote messages/, sentences/, links/")
    ours = ("1 file(s)", "Read", "Cleaning", "Scoring", "Counting", "Linked", "Wrote")
    assert all(line.startswith(ours) for line in log), log


def test_after_ctrl_c_and_after_a_kill_the_same_command_finishes(forum, tiny_bert, ray_cluster, tmp_path):
    import argray

    out = tmp_path / "out"
    arguments = [forum, "--embedder", tiny_bert, "--precision", "fp32", "--out", out]

    run = Run(*arguments, "--workers", 1, log=tmp_path / "interrupted")
    run.wait_for_a_shard(out)
    assert len(run.processes()) > 3
    with pytest.raises(argray.UserError, match="another argray is writing"):
        argray.score(forum, embedder=tiny_bert, precision="fp32", out=out)
    os.killpg(run.process.pid, signal.SIGINT)
    assert run.process.wait(60) == 130
    assert run.processes() == []
    assert "Traceback" not in run.log.read_text()

    run = Run(*arguments, "--workers", 1, log=tmp_path / "killed")
    run.wait_for_a_shard(out)
    run.process.kill()
    run.process.wait()
    assert not (out / "summary.json").exists()

    for folder in (out, tmp_path / "undisturbed"):
        argray.score(forum, embedder=tiny_bert, precision="fp32", out=folder)
    resumed, undisturbed = (pd.read_parquet(folder / "links") for folder in (out, tmp_path / "undisturbed"))
    assert not resumed.duplicated(["comment_id", "reply_start"]).any()
    pd.testing.assert_frame_equal(resumed, undisturbed, atol=1e-4)
    # Two of Ray's agents take a minute to notice that their driver was killed.
    deadline = time.monotonic() + 120
    while run.processes() and time.monotonic() < deadline:
        time.sleep(1)
    assert run.processes() == []
