"""The manual's commands and examples, run as they stand on stand-ins for the files that they name.

Only training is made smaller, and outside a sweep it runs in this process. `clusters.md` is left to the
cluster tests. The README and the commands behind results repeat these, and `test_docs.py` checks their flags.
"""

import json
import re
import shlex
import shutil

import pytest
import zstandard

from argray import cli
from argray.files import SAMPLE
from argray.models.folder import read_manifest
from argray.tasks.pairs.data.noise import FiveWayNoiser
from argray.tasks.pairs.data.stances import SAMPLE as STANCE_SAMPLE
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.task import task_for
from tests.corpus import forum
from tests.test_docs import PAGES

pytestmark = pytest.mark.slow

SMALLER = {
    "train": ["--preset=tiny", "--workers=1", "--epochs=1"],
    "tune": ["--preset=tiny", "--trials=1", "--epochs=1"],
}
PAGES_IN_ORDER = {
    "scoring": ["scoring.md", "claims.md", "formats.md", "markup.md"],
    "pairs": ["training.md", "python.md", "robustness.md"],
    "stance": ["stance.md"],
    "valnov": ["valnov.md", "sweeps.md"],
}


def fit_here(run, prepared):
    trainer = Trainer(task_for(run.config), prepared)
    trainer.fit()
    return export_model(trainer, run.inventory, run.model)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch, sample_threads, sample_rows):
    monkeypatch.chdir(tmp_path)
    more = {"subreddit": "changemyview", "link_flair_text": None, "gilded": 0}
    rows = [json.loads(line) | more for line in sample_threads.read_text().splitlines()]
    for kind, field in (("RS", "title"), ("RC", "body")):
        with zstandard.open(f"{kind}_2024-01.zst", "wt") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows if field in row)
    forum.write_lines(tmp_path / "DUMPS" / "threads.jsonl", rows)
    (tmp_path / "listings" / "new").mkdir(parents=True)
    forum.write_listings(tmp_path / "listings" / "new", forum.FORUM)
    (tmp_path / "posts.csv").write_text("id,parent_id,text\n1,,A post.\n2,1,[b]A reply.[/b]\n")
    (tmp_path / "forum.csv").write_text("id,reply_to,body\n1,,A post.\n2,1,A reply.\n")
    unseen = [row.model_copy(update={"thread": "unseen"}) for row in sample_rows[1][:2]]
    (tmp_path / "test.jsonl").write_bytes(FiveWayNoiser().file(unseen))
    for split in ("train", "dev", "test"):
        shutil.copy(SAMPLE / f"valnov-{'train' if split == 'train' else 'dev'}.csv", f"TaskA_{split}.csv")
        row = {"topic": split, "Premise": "It rains.", "Conclusion 1": "It is wet.", "Conclusion 2": "Stay."}
        forum.write_csv(tmp_path / f"TaskB_{split}.csv", [row | {"Validity": -1, "Novelty": 1}])
    for split in ("train", "dev"):
        shutil.copy(STANCE_SAMPLE, f"stance-{split}.jsonl")
    monkeypatch.setattr("argray.commands.train.fit", fit_here)
    return tmp_path


def test_train_with_no_arguments_trains_both_models(ray_cluster, tmp_path, monkeypatch):
    """The job of `clusters.md`."""
    monkeypatch.setattr("argray.commands.train.fit", fit_here)
    monkeypatch.setenv("ARGRAY_STORAGE", str(tmp_path))
    with pytest.raises(SystemExit, match="0"):
        cli.main(["train"])
    for task in ("pairs", "valnov"):
        assert read_manifest(tmp_path / "train" / task / "model", task)["training"]["history"]


@pytest.mark.parametrize("pages", PAGES_IN_ORDER.values(), ids=list(PAGES_IN_ORDER))
def test_a_reader_can_follow_the_pages(pages, readers_folder, ray_cluster, capsys):
    for page in pages:
        manual = PAGES[page].read_text().partition("\n## Results\n")[0]
        blocks = re.findall(r"```(sh|python)\n(.*?)```", manual, re.DOTALL)
        assert blocks
        for language, block in blocks:
            if language == "python":
                exec(block, {})
            for line in re.findall(r"^argray (.*)", block.replace("\\\n", ""), re.MULTILINE):
                words = shlex.split(line, comments=True)
                with pytest.raises(SystemExit) as leaving:
                    cli.main(words + SMALLER.get(words[0], []))
                assert leaving.value.code == 0, f"{page}: {line}\n{capsys.readouterr().err}"
