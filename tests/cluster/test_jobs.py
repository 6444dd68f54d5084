"""Commands through `ray job submit`, on nodes that share nothing but S3."""

import pandas as pd
import pytest

import argray
from argray.files import locate, names_in, read_json
from argray.models.folder import copy_model, read_manifest
from tests.cluster.rig import ROOT

EPOCHS = 16


def test_a_job_scores_with_models_from_the_store(cluster, bucket, sample_threads):
    pairs, valnov = (bucket / "models" / task for task in ("pairs", "valnov"))
    for model in (pairs, valnov):
        copy_model(locate(ROOT / "tests/releases/v1" / model.name), model)  # the smallest at hand
    (threads := bucket / "sample/threads.jsonl").write_bytes(sample_threads.read_bytes())

    flags = ["--pairs", pairs, "--valnov", valnov, "--precision=fp32", "--export=csv", "--workers=1"]
    cluster.submit("jobs/score.py", threads.parent, *flags).succeeds()
    assert len(pd.read_parquet(str(bucket / "runs/score/arguments"))) > 5
    assert names_in(bucket / "runs/score/export") >= {"messages.csv", "links.csv", "arguments.csv"}


def test_what_a_node_cannot_see_or_ray_would_discard_fails_the_job(cluster, bucket, sample_threads):
    (cluster.disk_of(0) / "threads.jsonl").write_bytes(sample_threads.read_bytes())
    said = cluster.submit("tests/cluster/refused.py", cluster.disk).fails()
    assert f"does not see {cluster.disk / 'threads.jsonl'}" in said
    assert f"does not see {cluster.disk / 'out'}" in said
    assert "which Ray discards" in said and "exit code 2" in said


def test_scoring_survives_an_actor_the_driver_and_a_node(
    cluster, bucket, forum, tiny_bert, tmp_path, monkeypatch
):
    broken, dumps, settings = (
        bucket / "broken",
        bucket / "dumps",
        {"embedder": tiny_bert, "precision": "fp32"},
    )
    (dumps / "forum.jsonl").write_bytes(forum.read_bytes())
    monkeypatch.setattr("argray.commands.score.SMALL_BYTES", 1 << 30)  # so this run needs no Ray
    undisturbed = argray.score(forum, out=tmp_path, **settings)

    def score(workers):
        flags = [f"--{name}={value}" for name, value in settings.items()]
        return cluster.submit(
            "jobs/score.py", dumps / "*.jsonl", "--out", broken, "--workers", workers, *flags
        )

    def wait_for_a_shard(job):
        before = names_in(broken / "links")
        job.until(lambda: names_in(broken / "links") > before)

    job, scorer = score(1), "ray::MapWorker(MapBatches(split"
    wait_for_a_shard(job)
    (actor,) = cluster.processes(scorer)
    actor.kill()
    job.until(lambda: set(cluster.processes(scorer)) - {actor})
    wait_for_a_shard(job)
    (actor,), (driver,) = cluster.processes(scorer), cluster.processes("python jobs/score.py")
    actor.suspend()  # or the first run might end before the second has looked
    with pytest.raises(argray.UserError, match="another argray is writing"):
        argray.score(dumps / "*.jsonl", out=broken, **settings)
    driver.kill()
    actor.kill()
    job.fails()

    job = score(2)
    wait_for_a_shard(job)
    cluster.kill(2)
    assert not (broken / "summary.json").exists()
    job.succeeds()

    keys = ["comment_id", "reply_start"]
    rows, expected = (
        pd.read_parquet(str(out / "links")).sort_values(keys, ignore_index=True) for out in (broken, tmp_path)
    )
    assert rows.comment_id.nunique() == undisturbed["comments_linked"] > 2000
    pd.testing.assert_frame_equal(rows, expected, atol=1e-4)


def test_training_goes_on_without_a_lost_node_and_ends_as_a_sweeps_undisturbed_trial(
    cluster, bucket, request
):
    (space := bucket / "space.yaml").write_text(f"epochs: [{EPOCHS}]")
    cluster.submit("jobs/tune.py", "valnov", "--preset=tiny", "--search=grid", "--space", space).succeeds()
    assert pd.read_csv(str(bucket / "runs/tune/trials.csv")).status.tolist() == ["finished"]

    # As on a launched cluster: argray is installed, nothing is uploaded, and no --workers or --out is given.
    (installed := cluster.packages / "argray.pth").write_text(str(ROOT))
    request.addfinalizer(installed.unlink)
    job = cluster.submit("jobs/train.py", "valnov", "--preset=tiny", f"--epochs={EPOCHS}", upload=False)
    out = bucket / "runs/train"
    progress = out / "_work/progress.json"
    job.until(lambda: progress.exists() and len(read_json(progress)["history"]) >= 4)
    cluster.kill(1)
    said = job.succeeds()
    assert all(
        each in said for each in ("examples with 2 worker(s)", "A worker failed", "on with 1 worker(s)")
    )

    summary = read_json(out / "summary.json")
    assert summary["workers"] == 1
    assert summary["history"][1]["step"] <= summary["resumed_at_step"] < summary["history"][-1]["step"]
    undisturbed = read_manifest(bucket / "runs/tune/model")["training"]["history"]
    assert summary["history"] == [pytest.approx(each, rel=1e-3) for each in undisturbed]
