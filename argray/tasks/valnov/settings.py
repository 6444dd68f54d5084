"""Settings and presets of the validity and novelty model."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from argray.evaluation.noise_settings import NoiseNames
from argray.models.settings import Checkpoint, Precision
from argray.settings import Settings
from argray.training.settings import AdapterSettings, Space, SweepSettings, TrainSettings

LARGE_NLI = "FacebookAI/roberta-large-mnli"
SMALL_NLI = "cross-encoder/nli-MiniLM2-L6-H768"
_WITHOUT_NLI = {LARGE_NLI: "FacebookAI/roberta-large", SMALL_NLI: "distilbert/distilroberta-base"}

_PAPER = {
    "method": "paper",
    "epochs": 10,
    "batch_size": 8,
    "learning_rate": 5e-6,
    "novelty_learning_rate": 2e-5,
    "weight_decay": 0.01,
    "warmup": 0.0,
    "max_tokens": 512,
    "lora_rank": 0,
}
_DISCOUNTS = {"validity_discount", "novelty_discount"}
_PAPER_ONLY = {
    "multitask",
    "oversample",
    "novelty_learning_rate",
    "head_learning_rate",
    "last_layer_only",
    "lora_rank",
} | _DISCOUNTS
_FROZEN_ONLY = {"made_weight", "comparison_weight", "balance", "penalty"}

Share = Annotated[float, Field(ge=0, le=1)]


class Architecture(Settings):
    """What a model folder records, so that the same network can be built again."""

    method: Literal["readings", "paper"] = "readings"
    """readings trains heads on a frozen encoder that reads each argument three ways. paper fine-tunes two."""
    nli: bool = True
    """Use the encoder's NLI labels. With --no-nli, the heads read its hidden states alone."""
    last_layer_only: bool = False
    """paper: tune only the last layer, and cache what the layers under it give."""
    max_tokens: Annotated[int, Field(ge=16, le=512)] = 256
    """Longest input. The longer of its two texts is cut."""


class TrainValnovConfig(Architecture, AdapterSettings, TrainSettings):
    """Train the model that says whether a conclusion is valid and novel."""

    task: ClassVar[str] = "valnov"
    presets: ClassVar = {
        "small": {"encoder": SMALL_NLI},
        "tiny": {"encoder": "google/bert_uncased_L-2_H-128_A-2", "nli": False}
        | {"epochs": 4, "batch_size": 16, "learning_rate": 0.02},
        "paper": _PAPER,
        "paper-small": _PAPER
        | {"encoder": SMALL_NLI, "last_layer_only": True, "max_tokens": 256, "epochs": 5}
        | {"learning_rate": 2e-5, "novelty_learning_rate": 8e-5, "head_learning_rate": 0.01},
    }

    encoder: Checkpoint = LARGE_NLI
    """The model to start from: a Hugging Face name or a folder."""
    precision: Precision = "auto"
    """auto is mixed precision on a GPU, and fp32 on a CPU. int8 is taken as fp32."""
    epochs: PositiveInt = 12
    """Passes over the training data."""
    batch_size: PositiveInt = 64
    """Examples that one loss is computed on, over all workers together."""
    learning_rate: PositiveFloat = 0.005
    """The peak, reached after the warm-up. With the paper's method, that of the validity model."""
    weight_decay: NonNegativeFloat = 0.0
    """AdamW's weight decay."""

    noise: NoiseNames = Field(default=[])
    """Noise in half of the training rows, as KIND@STRENGTH or KIND. May repeat."""

    made_weight: NonNegativeFloat = 0.5
    """readings: weight of the synthetic examples, against 1 for a sure label. 0 makes none."""
    comparison_weight: NonNegativeFloat = 1.0
    """readings: weight of the loss on pairs of conclusions (task B), against that on labels (task A)."""
    balance: Share = 1.0
    """readings: how far weights even out the four joint classes, from 0 (not at all) to 1."""
    penalty: NonNegativeFloat = 0.02
    """readings: strength of the L2 penalty on the heads."""

    novelty_learning_rate: PositiveFloat = 2e-5
    """paper: the novelty model's learning rate."""
    head_learning_rate: PositiveFloat | None = None
    """paper: the heads' learning rate. Default: that of their model, as in the paper."""
    multitask: bool = True
    """paper: let each model learn from the other task too."""
    validity_discount: Share = 0.7
    """paper: factor on the novelty loss in the validity model."""
    novelty_discount: Share = 0.9
    """paper: factor on the validity loss in the novelty model."""
    oversample: bool = False
    """paper: repeat novel rows until there are as many as of the others."""

    @classmethod
    def adjusted(cls, start: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """With --no-nli, start from an encoder of the same size that never saw NLI data."""
        if Architecture.parse({"nli": given.get("nli", True)}).nli:
            return start
        encoder = start.get("encoder", LARGE_NLI)
        return start | {"encoder": _WITHOUT_NLI.get(encoder, encoder)}

    @model_validator(mode="after")
    def _method_has_its_rate(self) -> Self:
        if self.method == "paper" and not self.preset.startswith("paper") and self.learning_rate >= 0.005:
            raise ValueError("--method paper needs a far lower --learning-rate: start from --preset paper")
        return self

    @model_validator(mode="after")
    def _adapters_have_an_encoder(self) -> Self:
        if self.lora_rank and (self.method != "paper" or self.last_layer_only):
            raise ValueError("--lora-rank needs a whole encoder to fine-tune: start from --preset paper")
        return self

    def built_in_space(self) -> Space:
        """Return what `tune` varies when it is given no --space."""
        if self.method == "readings":
            penalty = {"low": 0.003, "high": 0.1, "log": True}
            return super().built_in_space() | {"penalty": penalty, "made_weight": [0.25, 0.5, 1.0]}
        rate, discounts = self.novelty_learning_rate, [0.1, 0.3, 0.5, 0.7, 0.9]
        return super().built_in_space() | {
            "novelty_learning_rate": {"low": rate / 5, "high": rate * 5, "log": True},
            "validity_discount": discounts,
            "novelty_discount": discounts,
        }

    def unused(self) -> set[str]:
        """Return the settings that change nothing, given the others."""
        if self.method == "readings":
            return _PAPER_ONLY
        idle = _FROZEN_ONLY | (set() if self.multitask else _DISCOUNTS)
        return idle | ({"lora_rank"} if self.last_layer_only else set())


class TuneValnovConfig(SweepSettings, TrainValnovConfig):
    """Search the validity and novelty model's settings."""
