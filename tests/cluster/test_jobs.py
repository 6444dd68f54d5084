"""Commands through `ray job submit`, on nodes that share nothing but S3."""

import pandas as pd

import argray
from argray.files import names_in, read_json
from argray.training.model_folder import read_manifest
from tests.cluster.rig import ROOT

VALNOV = ["valnov", "--preset=tiny", "--workers=2", "--precision=fp32"]
EPOCHS = 16


def test_a_job_runs_as_typed_and_others_use_its_models(cluster, bucket, sample_threads):
    (installed := cluster.packages / "argray.pth").write_text(str(ROOT))
    try:
        assert cluster.submit("train", upload=False).succeeds().count("with 2 worker(s)") == 2
    finally:
        installed.unlink()
    pairs, valnov = (bucket / "runs/train" / task / "model" for task in ("pairs", "valnov"))
    (threads := bucket / "sample/threads.jsonl").write_bytes(sample_threads.read_bytes())

    flags = ["--pairs", pairs, "--valnov", valnov, "--precision=fp32", "--export=csv", "--workers=1"]
    cluster.submit("score", threads.parent, *flags).succeeds()
    assert len(pd.read_parquet(str(bucket / "runs/score/arguments"))) > 10
    assert names_in(bucket / "runs/score/export") == {"messages.csv", "links.csv", "arguments.csv"}


def test_what_a_node_cannot_see_or_ray_would_discard_fails_the_job(cluster, bucket, sample_threads):
    (cluster.disk_of(0) / "threads.jsonl").write_bytes(sample_threads.read_bytes())
    uploaded, on_head = "argray/sample/threads.jsonl", cluster.disk / "threads.jsonl"
    said = cluster.submit("ingest", on_head).fails()
    assert f"does not see {on_head}" in said and "exit code 2" in said
    said = cluster.submit("ingest", uploaded, "--out", cluster.disk / "out").fails()
    assert f"does not see {cluster.disk / 'out'}" in said
    assert "which Ray discards" in cluster.submit("ingest", uploaded, "--out", "runs/here").fails()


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
        return cluster.submit("score", dumps / "*.jsonl", "--out", broken, "--workers", workers, *flags)

    def wait_for_a_shard(job):
        before = names_in(broken / "_work/scored")
        job.until(lambda: names_in(broken / "_work/scored") > before)

    job = score(1)
    wait_for_a_shard(job)
    (actor,) = cluster.processes("ray::MapWorker")
    actor.kill()
    job.until(lambda: set(cluster.processes("ray::MapWorker")) - {actor})
    wait_for_a_shard(job)
    (actor,), (driver,) = cluster.processes("ray::MapWorker"), cluster.processes("python jobs/score.py")
    actor.suspend()  # or the first run might end before the second has looked
    assert "another argray is writing" in score(1).fails()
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


def test_training_survives_them_too_and_ends_as_a_sweeps_undisturbed_trial(cluster, bucket):
    (bucket / "space.yaml").write_text(f"epochs: [{EPOCHS}]")
    cluster.submit("tune", *VALNOV, "--search=grid", "--space", bucket / "space.yaml").succeeds()
    assert pd.read_csv(str(bucket / "runs/tune/trials.csv")).status.tolist() == ["finished"]
    out = bucket / "disturbed"
    progress = out / "_work/progress.json"

    def epochs():
        return len(read_json(progress)["history"]) if progress.exists() else 0

    def wait_for_two_epochs(job):
        before = epochs()
        job.until(lambda: epochs() >= before + 2)

    job = cluster.submit("train", *VALNOV, "--epochs", EPOCHS, "--out", out)
    wait_for_two_epochs(job)
    cluster.processes("ray::RayTrainWorker")[0].kill()
    wait_for_two_epochs(job)
    cluster.kill(1)
    cluster.start(1)
    wait_for_two_epochs(job)
    cluster.processes("python jobs/train.py")[0].kill()
    assert job.fails().count("Going on from the last checkpoint") >= 2
    cluster.submit("train", *VALNOV, "--epochs", EPOCHS, "--out", out).succeeds()

    summary = read_json(out / "summary.json")
    assert summary["workers"] == 2
    assert summary["history"][3]["step"] <= summary["resumed_at_step"] < summary["history"][-1]["step"]
    ours, theirs = (read_manifest(each / "model") for each in (out, bucket / "runs/tune"))
    assert ours["training"]["history"] == theirs["training"]["history"]
    assert ours["hash"] == theirs["hash"]
