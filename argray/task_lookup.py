"""Which task a model folder or a data file belongs to."""

from typing import Any, Protocol

from argray.ace.settings import EmbedderSettings
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.files import locate_input
from argray.pairs import benchmark as pair_benchmark
from argray.pairs.data.reading import is_pair_data
from argray.pairs.loading import PairModel
from argray.pairs.settings import BUILTIN_NAMES, LinkSettings
from argray.training.model_folder import read_manifest
from argray.valnov import benchmark as valnov_benchmark
from argray.valnov.loading import ValnovModel
from argray.valnov.settings import BUILTIN_ENCODERS


class Model(Protocol):
    """Where a model is. It is small enough to send to workers, which then open it."""

    @property
    def task(self) -> str: ...

    @property
    def address(self) -> str | None: ...

    def hashes(self) -> dict[str, str]: ...

    def open(self, runtime: LinkSettings, isolating: bool = False) -> Any: ...


def model_at(name: str, embedding: EmbedderSettings, task: str | None = None) -> Model:
    """A folder says its own task. A built-in name is that of `task`'s model, or else the pair model's."""
    if name in BUILTIN_NAMES or name in BUILTIN_ENCODERS:
        task = task or "pairs"
    else:
        task = read_manifest(name)["task"]
    return ValnovModel.at(name) if task == ValnovModel.task else PairModel.at(name, embedding)


def read_benchmark(address: str, encoding: str) -> Benchmark[Any]:
    path = locate_input(address)
    if path.is_dir():
        raise UserError(f"{address} is a folder: name one file of five-way, links or ValNov data")
    reader = pair_benchmark if is_pair_data(path, encoding) else valnov_benchmark
    return reader.read_benchmark(path, encoding)
