"""Settings of the stance model's training, and the presets."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from argray.ace.settings import EmbedderSettings
from argray.evaluation.noise_settings import NoiseNames
from argray.models.checkpoint import portable_name
from argray.models.settings import Checkpoint
from argray.settings import Location, Role
from argray.tasks.pairs.settings import BUILTIN_NAME
from argray.training.settings import AdapterSettings, Space, SweepSettings, TrainSettings

NOTHING = "nothing"


def _portable(start: str) -> str:
    return start if start in (BUILTIN_NAME, NOTHING) else portable_name(start)


class TrainStanceConfig(EmbedderSettings, AdapterSettings, TrainSettings):
    """Train the model that says whether a reply agrees or disagrees."""

    task: ClassVar[str] = "stance"
    presets: ClassVar = {
        "accurate": {
            "cross_encoder": True,
            "balance": 1.0,
            "epochs": 1,
            "batch_size": 16,
            "learning_rate": 7e-5,
        },
        "tiny": {"epochs": 1},
    }

    start: Annotated[Location, AfterValidator(_portable), Role.READ, Role.OPERATIONAL] = BUILTIN_NAME
    """The light model to start from: `builtin`, a folder from `train stance`, or `nothing`."""
    cross_encoder: bool = False
    """Leave the light model as it starts, and train a cross-encoder that votes beside it."""
    encoder: Annotated[Checkpoint, Role.OPERATIONAL] = "cross-encoder/nli-MiniLM2-L6-H768"
    """The cross-encoder to start from, best an NLI model: a Hugging Face name or a folder."""
    frozen_layers: NonNegativeInt = 3
    """The cross-encoder's lower layers that are not trained, with the word vectors under them."""
    max_tokens: Annotated[int, Field(ge=16, le=512)] = 64
    """Most tokens that the cross-encoder reads of a target and its reply together."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.4
    """The dropout rate in the light model."""
    balance: Annotated[float, Field(ge=0, le=1)] = 0.5
    """How far each source's own shares of the stances are kept out of the model: 0 not at all, 1 wholly."""
    most_rows: PositiveInt | None = None
    """Train on no more rows than this, taken evenly from each source and stance. It bounds the time."""
    noise: NoiseNames = Field(default=[])
    """Noise in half of the training rows, as KIND@STRENGTH or KIND. May repeat."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """auto is mixed precision on a GPU, and fp32 on a CPU. bf16 is faster on a CPU that has it."""
    batch_size: PositiveInt = 64
    """Examples that one loss is computed on, over all workers together."""
    learning_rate: PositiveFloat = 1e-3
    """The peak, reached after the warm-up. It then falls in a line to zero."""

    @model_validator(mode="after")
    def _cross_encoder_has_its_rate(self) -> Self:
        if self.cross_encoder and self.preset != "accurate" and self.learning_rate >= 1e-3:
            raise ValueError(
                "--cross-encoder needs a far lower --learning-rate: start from --preset accurate"
            )
        return self

    def built_in_space(self) -> Space:
        return {"balance": [0.0, 0.5, 1.0], "dropout": [0.2, 0.4, 0.6]} | super().built_in_space()

    def unused(self) -> set[str]:
        return {"dropout"} if self.cross_encoder else {"frozen_layers", "max_tokens", "lora_rank"}


class TuneStanceConfig(SweepSettings, TrainStanceConfig):
    """Search the stance model's settings."""
