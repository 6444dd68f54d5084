"""Runs `tests/cluster` in a network with no way out, since `ray start` calls out if it can.

Options for that run go in ARGRAY_TEST_CLUSTER, as in `-k training -x`.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from argray.claims.reading.reader import ClaimReader
from argray.models.checkpoint import find_checkpoint
from argray.models.settings import InferenceSettings

ROOT = Path(__file__).parent.parent


def test_the_manual_lets_the_head_pass_each_role_that_a_worker_gets():
    kinds = yaml.safe_load((ROOT / "cluster.yaml").read_text())["available_node_types"].values()
    roles = {kind["node_config"]["IamInstanceProfile"]["Name"] for kind in kinds if kind.get("max_workers")}
    (policy,) = re.findall(
        r"put-role-policy .*?file://(\S+)", (ROOT / "docs/clusters.md").read_text(), re.DOTALL
    )
    statements = json.loads((ROOT / policy).read_text())["Statement"]
    assert roles == {
        rule["Resource"].partition(":role/")[2] for rule in statements if rule["Action"] == "iam:PassRole"
    }


@pytest.mark.slow
def test_clusters_s3_and_full_disks(tiny_bert, embedder, tmp_path):
    if sys.platform != "linux" or os.geteuid() or not all(map(shutil.which, ("unshare", "ip", "weed"))):
        pytest.skip("needs Linux, root, iproute2 and SeaweedFS's `weed`")
    find_checkpoint(tiny_bert)  # as `embedder` does, while there is a network
    (reader := ClaimReader(InferenceSettings())).grades(["Rents rise."])
    reader.relations([("Rents rise.", "Rents fall.")])
    offline = ROOT.parent / "shared" / "offline"
    network = [offline] if offline.exists() else ["unshare", "--net"]
    # With a process namespace, all that the tests start ends with them.
    isolated = [*network, "unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-c"]
    inner = [sys.executable, "-m", "pytest", "tests/cluster", "-p", "no:cacheprovider", "--durations=0", "-q"]
    inner += [f"--basetemp={tmp_path / 'inner'}", *shlex.split(os.environ.get("ARGRAY_TEST_CLUSTER", ""))]
    done = subprocess.run(
        [*isolated, f"ip link set lo up && {shlex.join(inner)}; exit $?"],
        cwd=ROOT,
        env=os.environ | {"ARGRAY_TEST_ISOLATED": "1", "HF_HUB_OFFLINE": "1"},
    )
    assert done.returncode == 0
