"""Each link to its stance."""

from functools import cached_property

import pyarrow as pa

from argray.pairs.linker import Linker
from argray.pairs.settings import LinkSettings
from argray.stages.base import Batch, Lazy, Stage
from argray.stages.links import Links
from argray.stages.sentences import texts_by_id
from argray.stages.vectors import embedded_by_text
from argray.stance.judge import COLUMNS, Judge
from argray.stance.loading import KEY, StanceModel

_READ = (
    *("thread_id", "comment_id", "parent_id", "parent_kind", "scope", "confidence"),
    *("reply_start", "reply_end", "parent_start", "parent_end"),
)


class Stance(Stage):
    name = "stance"
    adds_to = Links
    needs = ("split", "vectors", "links")
    schema = COLUMNS
    counted_by = "stance"
    key = (KEY,)

    def __init__(self, model: StanceModel, linker: Lazy[Linker], runtime: LinkSettings) -> None:
        self.model, self.linker, self.runtime = model, linker, runtime
        self.stamp, self.accelerated = model.own_hash(), bool(model.folder)

    @cached_property
    def judge(self) -> Judge:
        return self.model.beside(self.linker.model, self.runtime)

    def __call__(self, batch: Batch) -> pa.Table:
        text, links = texts_by_id(batch), batch["links"].select(_READ).to_pylist()
        texts = [
            (
                text[each["thread_id"], each["parent_id"]],
                text[each["thread_id"], each["comment_id"]],
                each["parent_kind"],
            )
            for each in links
        ]
        return pa.Table.from_pylist(list(self.judge.of_links(links, texts, embedded_by_text(batch))), COLUMNS)
