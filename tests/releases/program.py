"""A user's program, written against the first release, with each of its public names and flags.

Run it in a copy of `v1`. Never change it: a later release gets a program of its own.
"""

import runpy
import sys
from pathlib import Path

import pandas as pd

import argray

RUN = {"workers": 1, "seed": 3, "encoding": "utf-8"}
DEVICE = {"device": "cpu", "threads": 1, "precision": "fp32"}
EMBEDDER = {"embedder": "encoder", "pooling": "mean"}
MODEL = DEVICE | EMBEDDER | {"batch_tokens": 512, "doubt": 0.3}
BLOCKS = {"blocks": 2, "block_tokens": 16, "selection": "most"}
COLUMNS = {"id": "n", "parent": "up", "text": "words", "thread": "topic", "author": "who", "created": "day"}
CORPUS = (
    RUN
    | {f"{name}_column": column for name, column in (COLUMNS | {"title": "head"}).items()}
    | {"subreddit": [], "since": "2001-01-01", "until": "2100-01-01", "sample": 1.0, "bots": ["robot"]}
    | {"keep_authors": True, "date_format": "%d/%m/%Y"}
)
TRAINING = (
    RUN
    | DEVICE
    | {"preset": "tiny", "epochs": 1, "batch_size": 16, "accumulation": 2, "learning_rate": 0.001}
    | {"weight_decay": 0.01, "warmup": 0.1, "clip": 2.0, "encoder": "encoder", "max_tokens": 48}
    | {"noise": ["lowercase@1"]}
)
PAIRS = (
    TRAINING
    | EMBEDDER
    | BLOCKS
    | {"train": ["mined/train.jsonl.gz"], "dev": ["mined/dev.jsonl.gz"], "neighbours": False, "ranker": True}
    | {"frozen_layers": 1, "dropout": 0.1, "loss": "pointwise", "hard_samples": True, "contrastive": True}
    | {"temperature": 0.1, "uncertainty": False}
)
VALNOV = (
    TRAINING
    | {"train": ["valnov-train.csv"], "dev": ["valnov-dev.csv"], "method": "readings", "nli": False}
    | {"last_layer_only": False, "made_weight": 0.4, "comparison_weight": 0.5, "balance": 0.5, "penalty": 0.1}
    | {"novelty_learning_rate": 1e-4, "head_learning_rate": 0.01, "multitask": True, "oversample": False}
    | {"validity_discount": 0.5, "novelty_discount": 0.5}
)
SWEEP = {"trials": 1, "minutes": 30, "search": "grid", "early_stopping": False, "space": "space.yaml"}
TOO_MANY = {"workers": 10**6}


def command_line(*words):
    """The exit status of `python -m argray`."""
    before, sys.argv = sys.argv, ["argray", *words]
    try:
        runpy.run_module("argray", run_name="__main__")
    except SystemExit as leaving:
        return leaving.code
    finally:
        sys.argv = before


def flags(settings):
    for name, value in settings.items():
        name = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{name}" if value else f"--no-{name}"
        else:
            yield from (f"--{name}={each}" for each in (value if isinstance(value, list) else [value]))


def both_ways(command, *arguments, **settings):
    """As a function, and then as a rerun by flags, which is refused if one of them means something else."""
    result = getattr(argray, command)(*arguments, **settings)
    assert command_line(command, *arguments, *flags(settings)) == 0
    return result


def refused(command, *arguments, **settings):
    """The longest commands go as far as asking for workers."""
    try:
        getattr(argray, command)(*arguments, **settings | TOO_MANY)
    except argray.UserError as error:
        assert "1000000 worker" in str(error)
    else:
        raise AssertionError(f"{command} found a million workers")
    assert command_line(command, *arguments, *flags(settings | TOO_MANY)) == 2


def write_files():
    rows = [
        ["1", "", "Trams should be free. Schools start too early.", "t", "ann", "02/01/2024", "Two views"],
        ["2", "1", "> Trams should be free.\n\nWho would pay for them?", "t", "bo", "03/01/2024", ""],
        ["3", "2", "Everyone who drives, since they gain too.", "t", "ann", "04/01/2024", ""],
        ["4", "1", "I am a machine.", "t", "robot", "04/01/2024", ""],
    ]
    pd.DataFrame(rows, columns=[*COLUMNS.values(), "head"]).to_csv("forum.csv", index=False)
    for name in ("valnov-train.csv", "valnov-dev.csv"):
        Path(name).write_bytes((Path(argray.__file__).with_name("sample") / name).read_bytes())
    Path("space.yaml").write_text("temperature: [0.2]\n")
    Path("valnov-space.yaml").write_text("penalty: [0.2]\n")


def forum_commands():
    assert both_ways("ingest", "forum.csv", out="runs/ingest", **CORPUS)["dropped"] == {"bot": 1}
    assert argray.ingest(inputs="inputs/early.jsonl", subreddit="sample", out="runs/one")["kept"] > 0
    mined = both_ways("mine", "forum.csv", out="runs/mine", dev_share=0, test_share=0, **CORPUS)
    assert mined["rows"]["links-train.jsonl.gz"] == 1
    scoring = (
        CORPUS | MODEL | {"pairs": "builtin", "valnov": "valnov", "export": ["csv", "jsonl", "convokit"]}
    )
    scored = both_ways("score", "forum.csv", out="runs/score", dry_run=False, **scoring)
    assert (scored["comments_linked"], scored["links"]["quote"]) == (2, 1)
    assert list(pd.read_csv("runs/score/export/links.csv").reply)[:1] == ["Who would pay for them?"]
    assert both_ways("score", "inputs/early.jsonl", config="config.yaml", dry_run=True)["estimated_seconds"]


def labelled_commands():
    data, extracting = "mined/test.jsonl.gz", RUN | DEVICE | EMBEDDER | BLOCKS | {"batch_tokens": 512}
    rows = both_ways("extract", data, out="runs/extract", **extracting)["n"]
    assert pd.read_parquet("runs/extract/contexts").id.nunique() == rows > 0
    testing = RUN | MODEL | {"against": "builtin"}
    assert both_ways("evaluate", "builtin", data, out="runs/evaluate", **testing)["metrics"]["p_at_1"]["high"]
    noisy = both_ways("robustness", "builtin", data, out="runs/noise", noise=["swap@0.5"], **testing)
    assert set(noisy["conditions"]) == {"clean", "swap@0.5"}


def training_commands():
    for task, settings in (("pairs", PAIRS), ("valnov", VALNOV)):
        argray.load(both_ways("train", task, out=f"runs/{task}", **settings)["model"], precision="fp32")
    argray.load(both_ways("tune", "pairs", out="runs/tune", **PAIRS, **SWEEP)["model"], precision="fp32")
    refused("tune", "valnov", out="runs/tune-valnov", **VALNOV, **SWEEP | {"space": "valnov-space.yaml"})
    refused("train", out="runs/train", preset="tiny", **RUN)
    refused("demo", out="runs/demo", **RUN)


def loaded_models():
    parent, comment = "Trams should be free. Schools start too early.", "Free trams would bankrupt the city."
    model = argray.load(model="builtin", **MODEL)
    links = model.link(parent=parent, comment=comment, parent_kind="post")
    assert parent[links.parent_start[0] : links.parent_end[0]] == links.quotation[0]
    assert {"reply_start", "reply_end", "reply", "probability", "source"} <= set(links)
    assert list(model.link(pd.DataFrame({"parent": [parent], "comment": [comment]}, index=[7])).index) == [7]
    contexts = {"quotation_context": parent, "reply_contexts": [comment, "No."], "parent_kind": "post"}
    ranked = model.rank(quotation="Trams should be free.", replies=[comment, "No."], **contexts)
    assert sorted(ranked.reply) == [comment, "No."] and abs(ranked.probability.sum() - 1) < 1e-6

    model = argray.load("valnov", precision="fp32")
    said = model.assess(premise=parent, conclusion=comment, topic="Trams")
    assert 0 <= said.validity <= 1 and 0 <= said.novelty <= 1
    assert len(model.compare(premise=parent, first=comment, second="No.", topic="Trams")) == 2
    table = pd.DataFrame({"topic": ["Trams"], "Premise": [parent], "Conclusion": [comment]})
    assert len(model.assess_table(table=table)) == 1
    table = table.rename(columns={"Conclusion": "Conclusion 1"}).assign(**{"Conclusion 2": "No."})
    assert len(model.compare_table(table=table)) == 1


PARTS = [forum_commands, labelled_commands, training_commands, loaded_models]

if __name__ == "__main__":
    write_files()
    for part in PARTS:
        part()
    assert command_line("--version") == command_line("--help") == 0
