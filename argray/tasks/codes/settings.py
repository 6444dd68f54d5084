"""Settings of the codes model's training, and the presets."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from argray.evaluation.noise_settings import NoiseNames
from argray.files import SAMPLE, locate
from argray.models.builtins import BUILTIN_NAME
from argray.models.settings import Checkpoint
from argray.settings import Location, Role
from argray.training.settings import Space, SweepSettings, TrainSettings

SCORE_FLAG = "Also answer your codebook for each link, in codes/: a model folder from `train codes`."
WORKED_CODEBOOK = SAMPLE / "codebook.yaml"
_ADAPTERS = {"epochs": 2, "batch_size": 16, "learning_rate": 3e-4}

_File = Annotated[Location, AfterValidator(lambda file: str(locate(file)))]


class TrainCodesConfig(TrainSettings):
    """Train the model that answers your codebook."""

    task: ClassVar[str] = "codes"
    presets: ClassVar = {"tiny": {"encoder": "google/bert_uncased_L-2_H-128_A-2", "frozen_layers": 1}}

    codebook: Annotated[_File | None, Role.READ, Role.OPERATIONAL] = None
    """The codebook that the labels follow. Default: the one that their folder records, or the worked one."""
    encoder: Annotated[Checkpoint, Role.OPERATIONAL] = BUILTIN_NAME
    """The cross-encoder that the heads read: `builtin` (English), a Hugging Face name or a folder."""
    penalty: PositiveFloat = 0.25
    """The weight of the heads' penalty for large weights. Noisy labels call for more."""
    lora_rank: NonNegativeInt = 0
    """After the heads, train LoRA adapters of this rank, such as 8. That sets a fifth of the labels aside as
    dev data, and changes the defaults to 2 epochs, batches of 16 and a learning rate of 0.0003."""
    frozen_layers: NonNegativeInt = 6
    """The cross-encoder's lower layers that get no adapters."""
    max_tokens: Annotated[int, Field(ge=16, le=512)] = 512
    """Most tokens that the cross-encoder reads of a target and its reply together."""
    noise: NoiseNames = Field(default=[])
    """Noise in half of the training rows, as KIND@STRENGTH or KIND. May repeat."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """auto reads the labels as scoring does, and trains in mixed precision on a GPU and fp32 on a CPU."""
    epochs: PositiveInt = 1
    """Passes over the training data. With no adapters, a pass is repeated until it makes 300 updates."""
    batch_size: PositiveInt = 256
    """Examples that one loss is computed on, over all workers together."""
    learning_rate: PositiveFloat = 0.05
    """The peak, reached after the warm-up. It then falls in a line to zero."""
    weight_decay: NonNegativeFloat = 0.0
    """AdamW's weight decay. The heads have --penalty."""

    @classmethod
    def adjusted(cls, start: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        return start if given.get("lora_rank", 0) in (0, "0") else _ADAPTERS | start

    @model_validator(mode="after")
    def _adapters_have_their_rate(self) -> Self:
        if self.lora_rank and self.learning_rate > 0.01:
            raise ValueError("that --learning-rate is for the heads alone: with --lora-rank, try 0.0003")
        return self

    def for_heads(self) -> Self:
        """Return the config under which the heads are fitted before any adapters."""
        names = ("lora_rank", "accumulation", *_ADAPTERS)
        return self.model_copy(update={name: type(self).model_fields[name].default for name in names})

    def built_in_space(self) -> Space:
        penalty = {"penalty": {"low": self.penalty / 10, "high": self.penalty * 10, "log": True}}
        return penalty | (super().built_in_space() if self.lora_rank else {})

    def unused(self) -> set[str]:
        return set() if self.lora_rank else {"frozen_layers"}


class TuneCodesConfig(SweepSettings, TrainCodesConfig):
    """Search the codes model's settings."""
