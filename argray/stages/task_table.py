"""Links to the table of a task that labels them."""

from functools import partial

import pyarrow as pa

from argray.models.loader import Model
from argray.stages.base import Batch, Lazy, Stage
from argray.tasks.pairs.settings import LinkSettings


class TaskTable(Stage):
    """The task's model has a `schema`, and what it opens has `score_links`, from `links` to such a table."""

    needs = ("links",)
    accelerated = True

    def __init__(self, model: Model, runtime: LinkSettings) -> None:
        self.name, self.schema, self.key = model.task, model.schema, list(model.hashes())
        self.scorer = Lazy(partial(model.open, runtime))

    def __call__(self, batch: Batch) -> pa.Table:
        return self.scorer.model.score_links(batch["links"])
