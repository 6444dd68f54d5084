"""Rebuild the link model `builtin-multilingual` from `builtin`."""

from dataclasses import replace

from safetensors.numpy import save

from argray.ace.settings import EmbedderSettings
from argray.models.checkpoint import find_checkpoint
from argray.tasks.pairs.model import FITTED_FILE
from argray.tasks.pairs.ranker.ranker import Ranker
from recipes.labels.forums import given_sources
from recipes.pairs.data import unquoted_rows
from recipes.pairs.other_embedder import (
    RUNTIME,
    cached_embedder,
    first_threads,
    moved_to,
    sentences_of,
    texts_of,
)
from recipes.pairs_multilingual.embedder import idf_in_any_language, projection
from recipes.pairs_multilingual.task import MultilingualTask, Projected
from recipes.steps import arguments, install, trained, write_rows

given, config = arguments("pairs_multilingual", __doc__)
folder, settings = given.out / "data", EmbedderSettings(embedder=config["train"]["embedder"])
file, fitted = folder / "unquoted.jsonl.gz", folder / FITTED_FILE

if not file.exists():
    rows = []
    for forum, source in given_sources(given).items():
        rows += first_threads(((row.thread, row) for row in unquoted_rows(forum, source)), config["rows"])
    sentences = sentences_of(texts_of(rows))
    fitted.write_bytes(save(projection(cached_embedder(settings)(sentences), cached_embedder()(sentences))))
    start, tokenizer = Ranker.load(), find_checkpoint(settings.embedder) / "tokenizer.json"
    start = replace(start, idf=idf_in_any_language(start.idf, tokenizer))
    moved_to(Projected(settings, RUNTIME, fitted), start, rows).save(folder)
    write_rows(file, rows)

dev = [given.data / name for name in config["dev"]]
model = trained("pairs", given.out / "train", MultilingualTask, train=file, dev=dev, **config["train"])
install("pairs/builtin-multilingual", [fitted, *model.glob("ranker.*")])
