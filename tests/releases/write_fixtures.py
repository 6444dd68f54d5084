"""Write what a release stores, for every later one to open. Run it with that release on the path:

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/releases/write_fixtures.py EMPTY_FOLDER

Then copy the folder to `tests/releases/vN`, and never change it. This uses the newest release's public names
alone. The script that wrote an earlier folder is in the commit that added it.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import torch
import transformers

import argray

SAMPLE = Path(argray.__file__).with_name("sample")
ROWS = [json.loads(line) for line in (SAMPLE / "threads.jsonl").read_text().splitlines()]
CONFIG = """\
precision: fp32
export: csv
keep: subreddit
seed: 3
"""
SALT = "a salt for fixtures"
BOTH = ["inputs/early.jsonl", "inputs/late.jsonl"]
MAIL = """\
From x Mon Jan  1 00:00:00 2024
From: {name} <{name}@example.org>
Date: {day} Jan 2024 00:00:00 +0000
Subject: Buses
Message-ID: <{day}.{name}@example.org>
{header}
{text}

"""


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_inputs():
    Path("inputs").mkdir()
    write_rows("inputs/early.jsonl", [row for number, row in enumerate(ROWS) if number % 4 != 3])
    write_rows("inputs/late.jsonl", ROWS[3::4])
    ids = ("id", "link_id", "parent_id")
    copies = (
        row | {name: f"{row[name]}x{n}" for name in ids if name in row} for n in range(6) for row in ROWS
    )
    lines = "".join(json.dumps(row) + "\n" for row in copies)
    Path("inputs/many.jsonl.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))
    first = MAIL.format(
        name="Ingrid", day=1, header="", text="Collecting fares costs more than it brings in."
    )
    header = "In-Reply-To: <1.Ingrid@example.org>\n"
    second = MAIL.format(name="Osric", day=2, header=header, text="Only in small towns, Ingrid.")
    Path("inputs/first.mbox").write_text(first)
    Path("inputs/second.mbox").write_text(second)
    Path("config.yaml").write_text(CONFIG)


def write_encoder():
    """An untrained BERT of 100 kB, which knows the sample's commonest words."""
    words = Counter(re.findall(r"[a-z]+", json.dumps(ROWS).lower()))
    letters = "abcdefghijklmnopqrstuvwxyz"
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *".,?!'", *(f"##{c}" for c in letters)]
    tokens = list(dict.fromkeys(tokens + [word for word, _ in words.most_common(500)]))
    transformers.BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained("encoder")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(
        vocab_size=len(tokens), max_position_embeddings=256, initializer_range=0.3, **sizes
    )
    transformers.BertModel(config).save_pretrained("encoder")


def write_killed():
    flags = [
        "inputs/many.jsonl.gz",
        "--precision=fp32",
        "--pairs=builtin-fast",
        "--workers=1",
        "--out=killed",
    ]
    run = psutil.Popen([sys.executable, "-m", "argray", "score", *flags], stderr=subprocess.DEVNULL)
    while not list(Path("killed/links").glob("r000-*.parquet")):
        assert run.poll() is None
        time.sleep(0.005)
    for process in [*run.children(recursive=True), run]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    argray.score("inputs/many.jsonl.gz", precision="fp32", pairs="builtin-fast", out="scratch/whole")
    keep("scratch/whole", "links", "killed-links")


def keep(folder, table, name):
    pd.read_parquet(f"{folder}/{table}").to_parquet(f"expected/{name}.parquet", compression="zstd")


def write_models():
    small = {"preset": "tiny", "workers": 1, "precision": "fp32"}
    data = {"train": "scratch/mined/train.jsonl.gz", "dev": "scratch/mined/dev.jsonl.gz"}
    tasks = {
        "pairs": data | {"embedder": "encoder", "encoder": "encoder"},
        "stance": {"embedder": "encoder", "start": "nothing"},
        "valnov": {"encoder": "encoder"},
    }
    for name, more in tasks.items():
        shutil.copytree(argray.train(name, out=f"scratch/{name}", **small, **more)["model"], name)


def write_audit():
    """The labels follow a rule, and mean nothing."""
    argray.audit("scored", sample=30, out="audit")
    sheet = pd.read_csv("audit/sample.csv", dtype=str, keep_default_na=False)
    sheet["target"] = [("1", "whole", "1", "none")[row % 4] for row in sheet.index]
    sheet["stance"] = [("agree", "disagree", "disagree", "neutral")[row % 4] for row in sheet.index]
    sheet.to_csv("inputs/labels.csv", index=False)
    argray.audit("scored", labels="inputs/labels.csv", out="audit")


def write_predictions():
    rows = pd.read_json("scratch/mined/links-train.jsonl.gz", lines=True)
    rows = rows[["parent", "comment", "parent_kind"]][::4]
    said = {"exchanges": rows.to_dict("list")}
    for name in ("pairs", "stance"):
        said[name] = argray.load(name, precision="fp32", doubt=1).link(rows).to_dict("list")
    arguments = pd.read_csv(SAMPLE / "valnov-dev.csv")[["topic", "Premise", "Conclusion"]][:8]
    said["arguments"] = arguments.to_dict("list")
    said["valnov"] = argray.load("valnov", precision="fp32").assess_table(arguments).to_dict("list")
    said["query"] = "Buses should be free."
    hits = argray.search("scored", said["query"], top=5, precision="fp32")
    said["hits"] = hits[["sentence_id", "message_id", "thread_id", "text", "similarity"]].to_dict("list")
    Path("expected/predictions.json").write_text(json.dumps(said, indent=1) + "\n")


def main(folder):
    os.chdir(folder)
    Path("expected").mkdir()
    write_inputs()
    write_encoder()
    argray.ingest(BOTH[0], out="ingested")
    argray.ingest(BOTH, out="scratch/both")
    keep("scratch/both", "messages", "added-messages")
    argray.ingest(BOTH[0], salt=SALT, mask_mentions=True, out="salted")
    argray.ingest("inputs/first.mbox", out="mail")
    argray.mine(BOTH, dev_share=0.2, test_share=0.2, out="scratch/mined")
    write_models()
    for inputs in (BOTH[0], BOTH):
        argray.score(inputs, valnov="valnov", index=True, config="config.yaml", out="scored")
    write_audit()
    write_predictions()
    write_killed()
    shutil.rmtree("scratch")


if __name__ == "__main__":
    main(sys.argv[1])
