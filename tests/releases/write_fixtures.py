"""Write what a release stores, for every later one to open. Run it with that release on the path:

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/releases/write_fixtures.py EMPTY_FOLDER

Then copy the folder to `tests/releases/vN`, and never change it. This uses public names alone.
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
keep-authors: true
bots: [automoderator, DeltaBot]
export: csv
seed: 3
until: 2100-01-01
doubt: 0.25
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
    flags = ["inputs/many.jsonl.gz", "--precision=fp32", "--workers=1", "--out=killed"]
    run = psutil.Popen([sys.executable, "-m", "argray", "score", *flags], stderr=subprocess.DEVNULL)
    while not list(Path("killed/_work").glob("*/r000-*-*.json")):
        assert run.poll() is None
        time.sleep(0.01)
    for process in [*run.children(recursive=True), run]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def keep(folder, table, name):
    pd.read_parquet(f"{folder}/{table}").to_parquet(f"expected/{name}.parquet", compression="zstd")


def write_predictions():
    rows = pd.read_json("mined/links-train.jsonl.gz", lines=True)[["parent", "comment", "parent_kind"]][::4]
    five_way = pd.read_json("mined/train.jsonl.gz", lines=True).iloc[0]
    replies, contexts = ([each[part] for each in five_way.candidates] for part in ("reply", "context"))
    asked = {"quotation": five_way.quotation, "replies": replies, "reply_contexts": contexts}
    asked["quotation_context"] = five_way.quotation_context
    said = {"exchanges": rows.to_dict("list"), "five_way": asked}
    for name in ("builtin", "pairs"):
        model = argray.load(name, precision="fp32", doubt=1)
        said[name] = {"link": model.link(rows).to_dict("list"), "rank": model.rank(**asked).to_dict("list")}
    arguments = pd.read_csv(SAMPLE / "valnov-dev.csv")[["topic", "Premise", "Conclusion"]][:8]
    said["arguments"] = arguments.to_dict("list")
    for name in ("valnov", "valnov-paper"):
        said[name] = argray.load(name, precision="fp32").assess_table(arguments).to_dict("list")
    Path("expected/predictions.json").write_text(json.dumps(said, indent=1) + "\n")


def main(folder):
    os.chdir(folder)
    Path("expected").mkdir()
    write_inputs()
    write_encoder()
    argray.ingest("inputs/early.jsonl", out="ingested")
    argray.mine(["inputs/early.jsonl", "inputs/late.jsonl"], dev_share=0.2, test_share=0.2, out="mined")
    small = {"preset": "tiny", "encoder": "encoder", "workers": 1, "precision": "fp32"}
    data = {"train": "mined/train.jsonl.gz", "dev": "mined/dev.jsonl.gz"}
    paper = {"method": "paper", "learning_rate": 1e-3, "epochs": 1}
    for name, more in (("pairs", data | {"embedder": "encoder"}), ("valnov", {}), ("valnov-paper", paper)):
        trained = argray.train(name.split("-")[0], out=f"scratch/{name}", **small, **more)
        shutil.copytree(trained["model"], name)
    write_predictions()

    argray.score("inputs/early.jsonl", valnov="valnov", config="config.yaml", out="scored")
    shutil.copytree("scored", "scratch/added")
    both = ["inputs/early.jsonl", "inputs/late.jsonl"]
    argray.score(both, valnov="valnov", config="config.yaml", out="scratch/added")
    for table in ("messages", "links", "arguments"):
        keep("scratch/added", table, f"added-{table}")

    write_killed()
    argray.score("inputs/many.jsonl.gz", precision="fp32", out="scratch/whole")
    keep("scratch/whole", "links", "killed-links")
    shutil.rmtree("scratch")


if __name__ == "__main__":
    main(sys.argv[1])
