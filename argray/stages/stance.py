"""Each link to its stance."""

from functools import cached_property
from operator import itemgetter

import numpy as np
import pyarrow as pa

from argray.stages.base import Batch, Lazy, Stage
from argray.stages.links import Links
from argray.stages.sentences import texts_by_id
from argray.stages.vectors import embedded_by_text
from argray.tasks.pairs.light.model import probes_of
from argray.tasks.pairs.linker import Linker
from argray.tasks.pairs.settings import LinkSettings
from argray.tasks.stance.classifier import COLUMNS, StanceClassifier
from argray.tasks.stance.model import KEY, StanceModel

_READ = (
    *("thread_id", "comment_id", "parent_id", "parent_kind", "scope", "confidence"),
    *("reply_start", "reply_end", "parent_start", "parent_end"),
)
_KEY = itemgetter("thread_id", "comment_id", "reply_start", "parent_start")


class Probes(Stage):
    """Embeds the sentences by which the stance model recognises an embedder. Its worker may have no GPU."""

    name = "probes"
    schema = pa.schema({"vector": pa.list_(pa.float32())})
    stored = False

    def __init__(self, linker: Lazy[Linker], accelerated: bool) -> None:
        self.linker, self.accelerated = linker, accelerated

    @cached_property
    def table(self) -> pa.Table:
        return pa.table([list(probes_of(self.linker.model.embedder))], schema=self.schema)

    def __call__(self, batch: Batch) -> pa.Table:
        return self.table


class Stance(Stage):
    name = "stance"
    adds_to = Links
    schema = COLUMNS
    counted_by = ("stance",)
    key = (KEY,)

    def __init__(self, model: StanceModel, linker: Lazy[Linker], runtime: LinkSettings) -> None:
        self.model, self.linker, self.runtime = model, linker, runtime
        self.stamp, self.accelerated = model.own_hash(), bool(model.address) or model.reads
        self.needs = ("split", "vectors", "probes", "links", *["targets"] * model.shares_pass)

    @cached_property
    def classifier(self) -> StanceClassifier:
        return self.model.open_with(self.linker.model, self.runtime)

    def __call__(self, batch: Batch) -> pa.Table:
        self.classifier.shares_vectors = self.classifier.light.is_near(
            np.array(batch["probes"]["vector"].to_pylist())
        )
        text, links = texts_by_id(batch), batch["links"].select(_READ).to_pylist()
        if "targets" in self.needs:  # a stored link may be another model's, and then has no logits
            read = {
                _KEY(row): row["stance_logits"]
                for row in batch["targets"].select([*_READ, "stance_logits"]).to_pylist()
            }
            links = [link | {"stance_logits": read.get(_KEY(link))} for link in links]
        texts = [
            (
                text[link["thread_id"], link["parent_id"]],
                text[link["thread_id"], link["comment_id"]],
                link["parent_kind"],
            )
            for link in links
        ]
        return pa.Table.from_pylist(
            list(self.classifier.of_links(links, texts, embedded_by_text(batch))), COLUMNS
        )
