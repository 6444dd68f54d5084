"""An embedded Ray inside a program that has processes and logins of its own."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import subprocess, time
from pathlib import Path
import psutil, ray
from argray.runtime.cluster import cluster

def child():
    return subprocess.Popen(["cat"], stdin=subprocess.PIPE)

own, start = [child()], ray.init
ray.init = lambda **options: own.append(child()) or start(**options)  # as another thread might
with cluster():
    own.append(child())
    login = ray.remote(lambda: (Path.home() / ".aws/sso/cache/login.json").read_text())
    print(ray.get(login.remote()))
    busy = ray.remote(lambda: time.sleep(600)).remote()
    time.sleep(1)
    rays = [each for each in psutil.Process().children(recursive=True) if each.name() != "cat"]
assert [each.poll() for each in own] == [None] * 3
assert len(rays) > 3
assert not [each for each in rays if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
"""


@pytest.mark.slow
def test_workers_see_the_users_logins_and_only_rays_processes_end_with_it(tmp_path):
    (login := tmp_path / ".aws/sso/cache/login.json").parent.mkdir(parents=True)
    login.write_text("signed in")
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "signed in\n"), done.stderr
    assert list(tmp_path.iterdir()) == [tmp_path / ".aws"] and login.exists()
