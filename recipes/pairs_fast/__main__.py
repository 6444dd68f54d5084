"""Rebuild the link model `builtin-fast` from `builtin`."""

from safetensors.numpy import save

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.ace.static import StaticEmbedder
from argray.tasks.pairs.data.rows import Unquoted
from argray.tasks.pairs.model import FITTED_FILE
from argray.tasks.pairs.ranker.ranker import Ranker
from recipes.labels.forums import given_sources, training_messages
from recipes.labels.join import TEACHER, joined, read_labels
from recipes.pairs.data import unquoted_rows
from recipes.pairs.other_embedder import (
    RUNTIME,
    cached_embedder,
    first_threads,
    moved_to,
    sentences_of,
    texts_of,
)
from recipes.pairs_fast.embedder import lone_tokens, static_table, token_vectors
from recipes.pairs_fast.task import FastTask
from recipes.reader.data import row_files
from recipes.steps import arguments, config_of, install, trained, write_rows

given, config = arguments("pairs_fast", __doc__)
sources, folder = given_sources(given), given.out / "data"
files, fitted = [*row_files(sources, config_of("reader"), folder)[:2]], folder / FITTED_FILE
if config["teacher"]:
    taught = (Unquoted(**row) for source in sources.items() for row in joined(read_labels(TEACHER), *source))
    files.append(write_rows(folder / "teacher.jsonl.gz", taught))

if not (folder / "ranker.json").exists():
    texts, some = [], []
    for forum, source in sources.items():
        rows = unquoted_rows(forum, source)
        texts += sentences_of(texts_of(rows))
        some += first_threads(((row.thread, row) for row in rows), config["rows_for_scaling"])
        if count := config["sentences_of_whole_threads"].get(forum):
            messages = first_threads(((m.thread_id, m) for m in training_messages(forum, source)), count)
            texts += sentences_of(message.text for message in messages)[:count]
    sentences = list(dict.fromkeys(texts))
    embedder = StaticEmbedder(EmbedderSettings(), RUNTIME, fitted)
    counts, lone = embedder.counts(sentences), lone_tokens(Embedder(EmbedderSettings(), RUNTIME))
    fitted.write_bytes(save(static_table(token_vectors(counts, cached_embedder()(sentences), lone), counts)))
    moved_to(embedder, Ranker.load(), some).save(folder)

dev = [given.data / name for name in config["dev"]]
model = trained("pairs", given.out / "train", FastTask, train=files, dev=dev, **config["train"])
install("pairs/builtin-fast", [fitted, *model.glob("ranker.*")])
