"""Each command's config, put together from the settings of the packages that it uses."""

from typing import Annotated, Any, Self

from pydantic import Field, create_model, field_validator, model_validator

from argray.ace.settings import AceSettings, EmbedderSettings
from argray.audit.settings import AuditConfig
from argray.claims.settings import IndexLocation, SearchQuery
from argray.corpus.settings import CorpusSettings, Exports
from argray.discovery import TASKS, task_module
from argray.evaluation.noise_settings import RobustnessSettings
from argray.labelling.settings import LabelConfig
from argray.models.settings import InferenceSettings
from argray.papers.settings import ReproducePairsConfig, ReproduceValnovConfig
from argray.settings import Encoding, Location, Role, RunSettings, Settings
from argray.tasks.pairs.settings import LinkSettings
from argray.training.settings import SweepSettings, TrainSettings

Share = Annotated[float, Field(ge=0, lt=1)]
InputPath = Annotated[Location, Role.POSITIONAL, Role.READ, Role.OPERATIONAL]
OptionalPath = Annotated[Location | None, Role.READ, Role.OPERATIONAL]


class ModelSettings(LinkSettings, EmbedderSettings):
    """How a model is run. These are what `load` takes."""

    stance: OptionalPath = None
    """The model that gives each link its stance: `builtin`, `builtin-fast` or a folder from `train stance`.
    Default: `builtin` beside a pair model that has a reader, as `builtin` has, and else `builtin-fast`."""


class DemoConfig(RunSettings):
    """Take the whole tour on the bundled sample."""


class IngestConfig(CorpusSettings):
    """Clean forum files and group them by thread, once."""


class RedoSettings(Settings):
    redo: Annotated[bool, Role.OPERATIONAL] = False
    """If a model or its settings have changed since the last run in --out, make its tables again."""


class ClaimSettings(Settings):
    claims: OptionalPath = None
    """A text file of your own claims, one a line, to track in the index. Default: those of the last run."""


class ScoreConfig(ClaimSettings, RedoSettings, ModelSettings, CorpusSettings):
    """Say which sentence each reply answers, and whether it agrees, in a forum's threads."""

    pairs: OptionalPath = None
    """A model folder from `train pairs`, `builtin` (English), `builtin-multilingual` or `builtin-fast`.
    Default: whichever of the first two reads the thread's language."""
    valnov: OptionalPath = None
    """Score each message's argument too: `builtin`, or a folder from `train valnov`."""
    index: Annotated[bool, Role.OPERATIONAL] = False
    """Also run `argray index`, into index/, without embedding anything twice."""
    export: Exports = Field(default=[])
    """Also write the results under export/, in this format. May repeat."""
    dry_run: Annotated[bool, Role.OPERATIONAL] = False
    """Only say what would be read, what would be dropped, and how long it would take."""


class IndexConfig(ClaimSettings, RedoSettings, InferenceSettings, EmbedderSettings, RunSettings):
    """Index a scored corpus's sentences, and find the claims that recur."""

    scored: InputPath
    """A folder that `score` wrote."""
    encoding: Annotated[Encoding, Role.OPERATIONAL] = "utf-8"
    """Encoding of the --claims file, if it is not UTF-8."""
    pairs: OptionalPath = None
    """The pair model whose embedder is used. Default: the one that scored the folder."""
    export: Exports = Field(default=[])
    """Also write export/: the claims as csv or jsonl, or the links as graphml or aif. May repeat."""

    @field_validator("export")
    @classmethod
    def _no_corpus(cls, formats: list[str]) -> list[str]:
        for name, what in (("convokit", "a ConvoKit corpus"), ("deposit", "a deposit")):
            if name in formats:
                raise ValueError(f"{what} is written by `argray score`")
        return formats


class SearchConfig(InferenceSettings, SearchQuery, IndexLocation):
    """Find the sentences nearest to a text, or the replies that dispute or support them."""

    pairs: OptionalPath = None
    """The model folder that the index was made with, if it has moved."""
    out: Annotated[Location | None, Role.OPERATIONAL] = None
    """Folder or s3:// address to write the results to, as hits/."""


class MineConfig(CorpusSettings):
    """Turn a forum's own quotes into training and test data."""

    dev_share: Share = 0.1
    """Share of the threads that become dev data."""
    test_share: Share = 0.1
    """Share of the threads that become test data."""
    other_comments: bool = False
    """Draw no wrong reply from the true reply's comment, where its context could not tell them apart."""

    @model_validator(mode="after")
    def _some_left_to_train_on(self) -> Self:
        if self.dev_share + self.test_share >= 1:
            raise ValueError("--dev-share and --test-share must add up to less than 1")
        return self


class ExtractConfig(RedoSettings, InferenceSettings, AceSettings, RunSettings):
    """Cut contexts into blocks, and choose those most like each argument."""

    data: InputPath
    """A file of five-way data."""


class ModelConfig(ModelSettings, RunSettings):
    """What the commands that test a model take."""

    model: InputPath
    """A model folder, `builtin` or `builtin-fast`; for any data but ValNov's, also `builtin-multilingual`.
    The data says which task is tested."""
    data: InputPath
    """A file of five-way, links, unquoted links, stance, codes or ValNov data."""
    against: OptionalPath = None
    """Another model, to compare with on the same rows. --stance and --embedder apply to it too."""

    @model_validator(mode="after")
    def _two_models_differ(self) -> Self:
        if self.stance and self.against == self.model:
            raise ValueError(
                "--stance applies to --against too. To compare stance models, give one as MODEL, "
                "the other as --against, and no --stance."
            )
        return self


class EvaluateConfig(ModelConfig):
    """Measure a model on labelled data, with intervals and baselines."""


class RobustnessConfig(RobustnessSettings, ModelConfig):
    """Measure a model on noisy copies of labelled data."""


class TrainBothConfig(RunSettings):
    """Train the pair model and the ValNov model on the bundled sample."""

    preset: str = "tiny"
    """The preset of both."""


def scoring_tasks() -> dict[str, str]:
    """Return the tasks that add a table to a scored folder, each with the help of its flag."""
    modules = {task: task_module(task, "settings") for task in TASKS}
    return {task: module.SCORE_FLAG for task, module in modules.items() if hasattr(module, "SCORE_FLAG")}


def _score_config() -> type[ScoreConfig]:
    flags: dict[str, Any] = {
        task: (OptionalPath, Field(None, description=about)) for task, about in scoring_tasks().items()
    }
    return create_model("FullScoreConfig", __base__=ScoreConfig, __doc__=ScoreConfig.__doc__, **flags)


def _training_commands() -> dict[str, type[Settings]]:
    """Find the `train` and `tune` configs in each task's settings."""
    found = {
        f"{'tune' if issubclass(config, SweepSettings) else 'train'} {task}": config
        for task in TASKS
        for config in vars(task_module(task, "settings")).values()
        if isinstance(config, type)
        and issubclass(config, TrainSettings)
        and getattr(config, "task", "") == task
    }
    return dict(sorted(found.items()))


def commands() -> dict[str, type[Settings]]:
    return {
        "demo": DemoConfig,
        "score": _score_config(),
        "index": IndexConfig,
        "search": SearchConfig,
        "audit": AuditConfig,
        "label": LabelConfig,
        "ingest": IngestConfig,
        "mine": MineConfig,
        "extract": ExtractConfig,
        "train": TrainBothConfig,
        **_training_commands(),
        "evaluate": EvaluateConfig,
        "robustness": RobustnessConfig,
        "reproduce pairs": ReproducePairsConfig,
        "reproduce valnov": ReproduceValnovConfig,
    }


COMMANDS = commands()
FullScoreConfig = COMMANDS["score"]
"""A pickle finds the class by this name."""
