"""Which task a model folder or a data file belongs to."""

from typing import Any, Protocol

from argray.ace.settings import EmbedderSettings
from argray.corpus.read.csv_files import MissingColumns
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.files import locate_input
from argray.models.folder import read_manifest, sounds_built_in
from argray.tasks.pairs.benchmarks.five_way import FiveWayBenchmark
from argray.tasks.pairs.benchmarks.links import LinksBenchmark, UnquotedBenchmark
from argray.tasks.pairs.data.reading import is_pair_data, read_rows
from argray.tasks.pairs.data.rows import FiveWay, Link, Unquoted
from argray.tasks.pairs.loading import PairModel
from argray.tasks.pairs.settings import BUILTIN_NAMES, LinkSettings
from argray.tasks.stance import benchmark as stance_benchmark
from argray.tasks.stance.data.rows import kind_of_file
from argray.tasks.stance.loading import StanceModel
from argray.tasks.valnov import benchmark as valnov_benchmark
from argray.tasks.valnov.loading import ValnovModel
from argray.training.seen import Seen, seen_by

_PAIR_BENCHMARKS: dict[type, Any] = {
    FiveWay: FiveWayBenchmark,
    Link: LinksBenchmark,
    Unquoted: UnquotedBenchmark,
}


class Model(Protocol):
    """Where a model is. It is small enough to send to workers, which then open it."""

    @property
    def task(self) -> str: ...

    @property
    def address(self) -> str | None: ...

    def hashes(self) -> dict[str, str]: ...

    def open(self, runtime: LinkSettings, caching: bool = False) -> Any: ...


def _is_folder(name: str) -> bool:
    return name not in BUILTIN_NAMES and not sounds_built_in(name)


def task_of(name: str, task: str | None = None) -> str:
    """A folder says its own task. A built-in name is that of `task`'s model, or else the pair model's."""
    return read_manifest(name)["task"] if _is_folder(name) else task or PairModel.task


def model_at(
    name: str, embedding: EmbedderSettings, task: str | None = None, stance: str | None = None
) -> Model:
    """Where `task` is stance, a pair model comes with the stance model that `stance` names."""
    own = task_of(name, task)
    is_stance_folder = own == StanceModel.task and _is_folder(name)
    if stance and (is_stance_folder or own == ValnovModel.task):
        raise UserError(f"{name} is a {own} model, and --stance goes with a pair model")
    if own == ValnovModel.task:
        return ValnovModel.at(name)
    if is_stance_folder:
        pairs = PairModel.at(None, embedding)
        return StanceModel.at(name, None if pairs == PairModel.at(None) else pairs)
    pairs = PairModel.at(name, embedding)
    return StanceModel.at(stance, pairs) if task == StanceModel.task else pairs


def seen_by_model(model: Model, benchmark: Benchmark[Any]) -> list[Seen]:
    """Return the training records of each model that has a part in the benchmark's predictions."""
    if isinstance(model, StanceModel):
        links = (
            [] if benchmark.name == "stance" else seen_by_model(model.pairs or PairModel.at(None), benchmark)
        )
        return [*seen_by(model.folder, model.task), *links]
    return seen_by(model.address, model.task, model.name if isinstance(model, PairModel) else None)


def read_benchmark(address: str, encoding: str = "utf-8") -> Benchmark[Any]:
    path = locate_input(address)
    if path.is_dir():
        raise UserError(f"{address} is a folder: name one file of five-way, links, stance or ValNov data")
    if kind_of_file(path, encoding):
        return stance_benchmark.read_benchmark(path, encoding)
    if is_pair_data(path, encoding):
        rows = read_rows(path, encoding)
        return _PAIR_BENCHMARKS[type(rows[0])](rows)
    try:
        return valnov_benchmark.read_benchmark(path, encoding)
    except MissingColumns as error:
        if error.found:
            raise
        raise UserError(f"{error} Only ValNov data is CSV: the other kinds are JSON Lines.") from None
