"""Which task a model folder or a data file belongs to."""

from dataclasses import dataclass
from typing import Any, Protocol

from argray.ace.settings import EmbedderSettings
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.files import locate, locate_input
from argray.pairs import benchmark as pair_benchmark
from argray.pairs.data.reading import is_pair_data
from argray.pairs.loading import PairModel
from argray.pairs.settings import BUILTIN_NAMES, LinkSettings
from argray.training.model_folder import read_manifest
from argray.valnov import benchmark as valnov_benchmark


class Model(Protocol):
    """Where a model is. It is small enough to send to workers, which then open it."""

    @property
    def task(self) -> str: ...

    @property
    def address(self) -> str | None: ...

    def hashes(self) -> dict[str, str]: ...

    def open(self, runtime: LinkSettings, isolating: bool = False) -> Any: ...


@dataclass(frozen=True)
class ValnovModel:
    address: str
    task = "valnov"

    def hashes(self) -> dict[str, str]:
        return {"valnov model": read_manifest(self.address, self.task)["hash"]}

    def open(self, runtime: LinkSettings, isolating: bool = False) -> Any:
        from argray.valnov.assessor import Assessor

        return Assessor(self.address, runtime)


def model_at(name: str, embedding: EmbedderSettings) -> Model:
    if name not in BUILTIN_NAMES and read_manifest(name)["task"] == ValnovModel.task:
        return ValnovModel(str(locate(name)))
    return PairModel.at(name, embedding)


def read_benchmark(address: str, encoding: str, *models: Model) -> Benchmark[Any]:
    """The data, which each of `models` must be able to read."""
    path = locate_input(address)
    if path.is_dir():
        raise UserError(f"{address} is a folder: name one file of five-way, links or ValNov data")
    reader = pair_benchmark if is_pair_data(path, encoding) else valnov_benchmark
    benchmark = reader.read_benchmark(path, encoding)
    for model in models:
        if model.task != benchmark.task:
            raise UserError(f"{address} is {benchmark.name} data, which a {model.task} model cannot read")
    return benchmark
