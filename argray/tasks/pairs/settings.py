"""Settings of the pair model: how it reads, how it is trained, and the presets."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from argray.ace.settings import AceSettings
from argray.evaluation.noise_settings import NoiseNames
from argray.models.settings import Checkpoint, InferenceSettings
from argray.settings import Role
from argray.training.settings import AdapterSettings, Space, SweepSettings, TrainSettings

BUILTIN_NAME, FAST_NAME, MULTILINGUAL_NAME = "builtin", "builtin-fast", "builtin-multilingual"


class LinkSettings(InferenceSettings):
    doubt: Annotated[float, Field(ge=0, le=1)] = 0.5
    """How much the cross-encoder reads, from 0 (nothing, which is fastest) to 1 (everything). It is given
    first what the cheap models are least sure of. A reader that you have trained reads everything."""


class ReadingSettings(AceSettings):
    """What the cross-encoder is shown. A model folder stores these."""

    blocks: PositiveInt = 1
    """Blocks of context kept for an argument (the paper's num)."""
    block_tokens: PositiveInt = 32
    """Most tokens in a block (the paper's alpha)."""
    neighbours: bool = True
    """Prefer the blocks next to an argument, and do not repeat the argument in its context."""
    repeat_argument: bool = True
    """With --no-neighbours, let a block repeat the argument, as the paper does. Such a block is always the
    most similar, so it crowds out the context where there are few."""
    max_tokens: Annotated[int, Field(ge=16, le=512)] = 112
    """Most tokens in a pair with its contexts."""
    ranker: bool = True
    """Add the cross-encoder's score to the ranker's cheap features, in training and when ranking replies."""


_PAIRS: dict[str, Any] = {
    "reads": "pairs",
    "encoder": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "frozen_layers": 2,
}
_OF_PAIRS = {
    *("blocks", "block_tokens", "neighbours", "selection", "max_tokens", "ranker"),
    *("loss", "hard_samples", "contrastive", "temperature", "uncertainty"),
    *("repeat_argument", "sigma_learning_rate", "train_ranker"),
}
"""The settings that only a cross-encoder of pairs has."""
_PAPER = _PAIRS | {
    "encoder": "google-bert/bert-base-uncased",
    "embedder": "princeton-nlp/sup-simcse-bert-base-uncased",
    "blocks": 6,
    "block_tokens": 42,
    "neighbours": False,
    "max_tokens": 512,
    "ranker": False,
    "loss": "pointwise",
    "hard_samples": True,
    "contrastive": True,
    "frozen_layers": 0,
    "lora_rank": 0,
    "dropout": 0.1,
    "epochs": 5,
    "batch_size": 40,
    "learning_rate": 1e-4,
    "weight_decay": 1e-8,
}
_PAPER_SMALL = _PAPER | {
    "encoder": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "embedder": AceSettings.model_fields["embedder"].default,
    "blocks": 2,
    "block_tokens": 24,
    "repeat_argument": False,
    "max_tokens": 160,
    "sigma_learning_rate": 0.02,
    "epochs": 1,
}
_TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"


class TrainPairsConfig(ReadingSettings, AdapterSettings, TrainSettings):
    """Train the model that says which sentence a reply answers."""

    task: ClassVar[str] = "pairs"
    presets: ClassVar = {
        "paper": _PAPER,
        "paper-small": _PAPER_SMALL,
        "tiny": {"encoder": _TINY_BERT, "max_tokens": 64, "frozen_layers": 0},
    }

    start: Literal["builtin", "nothing"] = "builtin"
    """What the ranker starts from. From nothing, it needs many thousands of quoted and unquoted links."""
    train_ranker: bool = True
    """Fine-tune the ranker first. The paper's presets rank replies without it, and need it only to link."""
    cross_encoder: bool = True
    """Train a cross-encoder after the ranker. Without one, training is quick and so is the model."""
    reads: Literal["exchanges", "pairs"] = "exchanges"
    """What the cross-encoder reads in one pass: a reply with its parent, for target, scope and stance, or
    as in the paper one sentence with one reply. A setting that only the paper's has, such as --blocks or
    --contrastive, chooses pairs."""
    encoder: Annotated[Checkpoint, Role.OPERATIONAL] = BUILTIN_NAME
    """The cross-encoder to start from: `builtin`, a Hugging Face name or a folder."""
    frozen_layers: NonNegativeInt = 6
    """Lower layers that are not trained, with the word vectors under them. It saves time."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The dropout rate throughout the cross-encoder."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """auto is mixed precision on a GPU, and fp32 on a CPU. bf16 is faster on a CPU that has it."""
    loss: Literal["listwise", "pointwise"] = "listwise"
    """listwise ranks a reply's sentences and a passage's replies; pointwise judges each pair alone."""
    hard_samples: bool = False
    """Add copies of each pair with random blocks of the reply's context."""
    contrastive: bool = False
    """Add the supervised contrastive loss on the [CLS] vectors of the whole batch."""
    temperature: PositiveFloat = 0.05
    """The contrastive loss's temperature (the paper's tau)."""
    uncertainty: bool = True
    """Join the two losses with learned weights, not as a plain sum."""
    sigma_learning_rate: PositiveFloat | None = None
    """The learning rate of those weights. Default: the encoder's, at which they need thousands of steps."""
    noise: NoiseNames = Field(default=[])
    """Noise in half of the training rows, as KIND@STRENGTH or KIND. May repeat."""
    epochs: PositiveInt = 1
    """Passes over the training data."""
    learning_rate: PositiveFloat = 6e-5
    """The peak, reached after the warm-up. It then falls in a line to zero."""

    @classmethod
    def adjusted(cls, start: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        if given.get("reads", "pairs" if given.keys() & _OF_PAIRS else None) == "pairs":
            return _PAIRS | start
        return ({} if given.get("encoder", BUILTIN_NAME) == BUILTIN_NAME else {"frozen_layers": 2}) | start

    @model_validator(mode="after")
    def _builtin_reads_exchanges(self) -> Self:
        if self.reads == "pairs" and self.encoder == BUILTIN_NAME:
            raise ValueError("--encoder builtin reads exchanges, and not pairs")
        return self

    @model_validator(mode="after")
    def _ranker_is_trained_if_needed(self) -> Self:
        needed = self.ranker or self.loss == "listwise" or self.start == "nothing" or self.reads != "pairs"
        if not self.train_ranker and (needed or not self.cross_encoder):
            raise ValueError("--no-train-ranker needs the paper's method: --no-ranker and --loss pointwise")
        return self

    def built_in_space(self) -> Space:
        """Return what `tune` varies when it is given no --space."""
        if self.reads == "exchanges":
            return {"batch_size": [8, 16, 32]} | super().built_in_space()
        papers = {
            "temperature": [0.03, 0.05, 0.1, 0.15, 0.2, 0.4, 0.6, 0.8],
            "blocks,block_tokens": [[16, 16], [8, 32], [6, 42], [6, 48], [4, 64]],
        }
        if self.max_tokens < 512:  # the paper's contexts would not fit
            papers["blocks,block_tokens"] = [[4, 12], [3, 16], [2, 24], [1, 32], [1, 48]]
        used = {
            names: values for names, values in papers.items() if not self.unused() & set(names.split(","))
        }
        return used | super().built_in_space()

    def unused(self) -> set[str]:
        """Return the settings that change nothing, given the others."""
        if self.reads == "exchanges":
            return _OF_PAIRS
        idle = set() if self.contrastive else {"temperature", "uncertainty", "sigma_learning_rate"}
        of_context = {"blocks", "block_tokens", "neighbours", "repeat_argument"}
        return idle | (of_context if self.selection == "none" else set())


class TunePairsConfig(SweepSettings, TrainPairsConfig):
    """Search the pair model's settings."""

    @model_validator(mode="after")
    def _has_something_to_tune(self) -> Self:
        if not self.cross_encoder:
            raise ValueError("--no-cross-encoder leaves nothing to tune: use `train pairs`")
        return self
