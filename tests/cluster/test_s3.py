"""S3 with no cluster."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pandas as pd
import pytest
from pyarrow.fs import copy_files
from upath import UPath

import argray
from argray.files import locate, read_json, write_json
from argray.models import folder as model_folder
from argray.runtime import locks
from argray.runtime.distributed.supervisor import _storage


@pytest.fixture
def folder(bucket, request, monkeypatch):
    monkeypatch.setattr(locks, "BEAT_SECONDS", 0.1)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 2)
    return bucket / request.node.name.replace("[", "-").rstrip("]")


def test_a_live_claim_refuses_and_a_released_one_does_not_delay(folder, capsys):
    with (
        locks.locked(folder),
        pytest.raises(argray.UserError, match="another argray"),
        locks.locked(folder),
    ):
        pass
    assert "Waiting" in capsys.readouterr().err
    with locks.locked(folder):
        assert not capsys.readouterr().err


def test_one_of_many_rivals_takes_over_a_dead_claim(folder):
    (folder / locks.LEASES / "0").write_bytes(b"17")
    with ExitStack() as stack, ThreadPoolExecutor(6) as pool:
        rivals = [pool.submit(stack.enter_context, locks.locked(folder)) for _ in range(6)]
        faults = [type(each.exception()).__name__ for each in rivals]
    assert sorted(faults) == ["NoneType"] + ["UserError"] * 5


@pytest.mark.parametrize(
    "on_ctrl_c", [signal.default_int_handler, signal.SIG_IGN], ids=["shell", "background"]
)
def test_a_run_that_was_taken_for_dead_stops(folder, on_ctrl_c, request):
    request.addfinalizer(partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, on_ctrl_c)))
    waited = 0
    with pytest.raises(argray.UserError, match="another argray"), locks.locked(folder):
        (folder / locks.LEASES / "1").write_bytes(b"0")
        while waited < 200:
            time.sleep(0.05)
            waited += 1
    assert waited < 200
    assert signal.getsignal(signal.SIGINT) is on_ctrl_c


@pytest.mark.parametrize(
    ("place", "change", "status", "message"),
    [
        ("out", {"AWS_SECRET_ACCESS_KEY": "wrong"}, 2, "s3://argray/x cannot be the output folder"),
        ("input", {"AWS_SECRET_ACCESS_KEY": "wrong"}, 2, "s3://argray/x: no access"),
        ("input", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, 2, "locate credentials"),
        ("out", {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}, 1, "Could not connect"),
    ],
)
def test_a_store_that_cannot_be_used_is_one_line(bucket, sample_threads, place, change, status, message):
    source, out = (
        ("s3://argray/x", "s3://argray/y") if place == "input" else (sample_threads, "s3://argray/x")
    )
    command = [sys.executable, "-m", "argray", "ingest", source, "--out", out]
    environment = os.environ | change | {"AWS_MAX_ATTEMPTS": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
    assert message in done.stderr


def test_access_to_one_prefix_is_enough(bucket, sample_threads):
    with pytest.raises(PermissionError):
        UPath(bucket / "team/folder", key="team", secret="only-for-tests").mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "argray", "score", sample_threads, "--out", "s3://argray/team/out"]
    command += ["--pairs=builtin-fast", "--index", "--export=csv,jsonl,convokit,graphml,aif"]
    done = subprocess.run(
        command, env=os.environ | {"AWS_ACCESS_KEY_ID": "team"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert len(pd.read_csv(str(bucket / "team/out/export/links.csv"))) > 10
    assert (bucket / "team/out/export/convokit/utterances.jsonl").exists()


def test_checkpoints_need_only_one_prefix(bucket, tmp_path):
    folder = UPath(bucket / "team/train", key="team", secret="only-for-tests")
    storage = _storage(folder)
    (tmp_path / "weights").write_bytes(b"7")
    storage["storage_filesystem"].create_dir(folder.path)  # as Ray Train does before it copies a checkpoint
    copy_files(str(tmp_path), folder.path, destination_filesystem=storage["storage_filesystem"])
    assert (folder / "weights").read_bytes() == b"7"


def test_a_file_can_be_read_while_it_is_rewritten(folder):
    write_json(file := folder / "progress.json", 0)
    with ThreadPoolExecutor(1) as pool:
        writing, seen = pool.submit(lambda: [write_json(file, 10**n) for n in range(60)]), set()
        while not writing.done():
            seen.add(read_json(file))
    assert len(seen) > 1 and seen <= {0, *(10**n for n in range(60))}


def test_a_missing_object_is_named(bucket, tmp_path):
    with pytest.raises(argray.UserError, match=r"s3://argray/RC_1\.zst: no such file"):
        argray.ingest("s3://argray/RC_1.zst", out=tmp_path)


def test_next_months_dump_gives_the_rows_of_a_single_run(folder, sample_threads, tiny_bert, tmp_path):
    """Every other line comes a month later, so replies and their parents meet across months."""
    lines, settings = (
        sample_threads.read_text().splitlines(True),
        {"embedder": tiny_bert, "precision": "fp32"},
    )
    for month in (0, 1):
        (folder / "dumps" / f"{month}.jsonl").write_text("".join(lines[month::2]))
        argray.score(folder / "dumps", out=folder / "out", index=True, **settings)
    assert argray.score(folder / "dumps", out=folder / "out", **settings)["stage_seconds"] == {}
    argray.score(sample_threads, out=tmp_path, **settings)
    by_month, at_once = (
        pd.read_parquet(str(out / "links")).sort_values(["comment_id", "reply_start"], ignore_index=True)
        for out in (folder / "out", tmp_path)
    )
    pd.testing.assert_frame_equal(by_month, at_once, atol=1e-4)
    asked = at_once.quotation[0]
    assert argray.search(folder / "out", asked, precision="fp32").text[0] == asked


def test_each_command_reads_what_the_last_wrote(bucket, ray_cluster, folder, sample_threads, tiny_bert):
    data, settings = str(folder / "mine/train.jsonl.gz"), {"embedder": tiny_bert, "workers": 1}
    argray.ingest(sample_threads, out=folder / "ingest")
    rows = argray.mine(folder / "ingest", out=folder / "mine", workers=1)["rows"]["train.jsonl.gz"]
    argray.extract(data, out=folder / "extract", **settings)
    argray.robustness("builtin", data, out=folder / "robustness", noise="delete@0.3", **settings)
    argray.evaluate(
        "builtin", folder / "robustness/noisy/delete@0.3.jsonl", out=folder / "evaluate", **settings
    )
    assert pd.read_parquet(str(folder / "extract/contexts")).id.nunique() == rows
    noisy = read_json(folder / "robustness/metrics.json")["conditions"]["delete@0.3"]
    assert read_json(folder / "evaluate/metrics.json")["metrics"] == noisy["metrics"]


def test_workers_of_one_machine_fetch_a_model_once(folder, tmp_path, monkeypatch):
    (tmp_path / "weights").write_bytes(os.urandom(1 << 20))
    model_folder.describe(tmp_path, "toy", {}, "A toy.", {}, {})
    model_folder.copy_model(locate(tmp_path), folder)
    copy, copies = model_folder.copy_model, []
    monkeypatch.setattr(model_folder, "copy_model", lambda *ends: copies.append(copy(*ends)))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with ThreadPoolExecutor(4) as pool:
        (local,) = {local for local, _ in pool.map(model_folder.open_model, [folder] * 4)}
    assert len(copies) == 1
    assert (local / "weights").read_bytes() == (tmp_path / "weights").read_bytes()
    assert read_json(locate(local / "argray.json"))["task"] == "toy"
