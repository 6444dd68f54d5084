import json
import os
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from argray.ace.settings import DEFAULT_EMBEDDER
from argray.files import locate
from argray.tasks.valnov.model import CONCLUSIONS
from tests.cluster.rig import Cluster, until

assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these through tests/test_cluster.py"


@pytest.fixture(scope="session")
def bucket(tmp_path_factory):
    """On a SeaweedFS server that asks for keys. The access key `team` sees only the prefix of that name."""
    folder = tmp_path_factory.mktemp("s3")
    keys = {"accessKey": "test", "secretKey": "only-for-tests"}
    identities = [{"name": "test", "credentials": [keys], "actions": ["Admin"]}]
    # SeaweedFS checks a bulk delete against the whole bucket, so writing cannot be limited.
    actions = ["List:argray/team/*", "Read:argray/team/*", "Write:argray"]
    identities += [{"name": "team", "credentials": [keys | {"accessKey": "team"}], "actions": actions}]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    os.environ.update(
        AWS_ENDPOINT_URL="http://127.0.0.1:8333",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_ACCESS_KEY_ID=keys["accessKey"],
        AWS_SECRET_ACCESS_KEY=keys["secretKey"],
        ARGRAY_STORAGE="s3://argray/runs",
    )
    command = ["weed", "server", "-ip=127.0.0.1", "-dir=.", "-s3", "-s3.config=s3.json", "-volume.max=20"]
    command += ["-s3.ip.bind=0.0.0.0"]  # for the bridge of rig.py too
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    path = locate("s3://argray/")

    def works():
        assert server.poll() is None, (folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", 8333)):
            path.fs.makedirs("argray", exist_ok=True)
            return (path / "ready").write_bytes(b"yes")

    try:
        until(works)
        yield path
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="module")
def _cluster(bucket, tiny_bert):
    with tempfile.TemporaryDirectory(prefix="") as folder:  # short, since Ray puts sockets in it
        cluster = Cluster(Path(folder), [tiny_bert, DEFAULT_EMBEDDER, CONCLUSIONS.checkpoint()])
        yield cluster
        for number in list(cluster.nodes):
            cluster.kill(number)


@pytest.fixture
def cluster(_cluster):
    """A head and two worker nodes, which have argray's dependencies but not argray."""
    for number in range(3):
        if number not in _cluster.nodes:
            _cluster.start(number)
    return _cluster
