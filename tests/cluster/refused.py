"""Three commands that a cluster must refuse, in one job, since a job is slow to start."""

import sys
from contextlib import suppress

sys.path.insert(0, ".")

from argray.cli import main
from argray.runtime.cluster import cluster

heads_disk, uploaded = sys.argv[1], "argray/sample/threads.jsonl"
with cluster():
    for arguments in ([f"{heads_disk}/threads.jsonl"], [uploaded, "--out", f"{heads_disk}/out"]):
        with suppress(SystemExit):
            main(["ingest", *arguments])
main(["ingest", uploaded, "--out", "runs/here"])
