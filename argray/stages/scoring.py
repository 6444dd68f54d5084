"""The chain of stages that `score` runs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from argray.models.loader import Model
from argray.stages.arguments import Arguments
from argray.stages.base import Lazy, Stage
from argray.stages.embeddings import Embeddings
from argray.stages.links import Links, Targets
from argray.stages.sentences import Sentences, Split
from argray.stages.stance import Probes, Stance
from argray.stages.task_table import TaskTable
from argray.stages.vectors import Vectors
from argray.tasks.pairs.data.rows import SCOPES, STANCES
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import LinkSettings
from argray.tasks.stance.model import StanceModel
from argray.tasks.valnov.model import CONCLUSIONS, ValnovModel


def scoring_stages(
    pairs: PairModel,
    stance: StanceModel,
    valnov: ValnovModel | None,
    runtime: LinkSettings,
    indexing: bool = False,
    others: Sequence[Model] = (),
) -> list[Stage]:
    """Return the stages of `score` in order. Those that run a network stand together, for a GPU."""
    linker, key = Lazy(partial(pairs.open, runtime)), ["precision", "pooling", *pairs.hashes()]
    neural = not pairs.is_static
    chain = [Split(), Sentences(), Vectors(linker, key, neural), Probes(linker, neural)]
    if indexing:
        chain.append(Embeddings(linker, neural))
    if valnov:
        classifier, picker = Lazy(partial(valnov.open, runtime)), Lazy(partial(CONCLUSIONS.open, runtime))
        chain.append(Arguments(classifier, picker, linker, [*key, *valnov.hashes(), *CONCLUSIONS.hashes()]))
    chain += [Targets(linker, bool(pairs.address or pairs.reader)), Links(), Stance(stance, linker, runtime)]
    return chain + [TaskTable(model, runtime) for model in others]


def link_counts(counts: Mapping[str, Any]) -> dict[str, Any]:
    """Arrange the stages' counts of rows as `summary.json` holds them."""
    links, stances = counts["links"], counts["stance"]["stance"]
    return {
        **counts,
        "links": {source: links["source"][source] for source in ("quote", "model", "none")},
        "scopes": {scope: links["scope"][scope] for scope in SCOPES},
        "stance": {name: stances[name] for name in STANCES},
    }
