"""Settings of the stance model's training, and the presets."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, TypeAdapter, model_validator

from argray.ace.settings import EmbedderSettings
from argray.evaluation.noise_settings import NoiseNames
from argray.models.checkpoint import portable_name
from argray.models.settings import Checkpoint
from argray.settings import Location, Role
from argray.tasks.pairs.settings import BUILTIN_NAME, FAST_NAME
from argray.training.settings import AdapterSettings, Space, SweepSettings, TrainSettings

NOTHING = "nothing"
_LIGHT: dict[str, Any] = {"cross_encoder": False, "epochs": 3, "batch_size": 64, "learning_rate": 1e-3}


def _portable(start: str) -> str:
    return start if start in (BUILTIN_NAME, FAST_NAME, NOTHING) else portable_name(start)


class TrainStanceConfig(EmbedderSettings, AdapterSettings, TrainSettings):
    """Train the model that says whether a reply agrees or disagrees."""

    task: ClassVar[str] = "stance"
    presets: ClassVar = {"small": _LIGHT, "accurate": {"cross_encoder": True}, "tiny": _LIGHT | {"epochs": 1}}

    start: Annotated[Location, AfterValidator(_portable), Role.READ, Role.OPERATIONAL] = BUILTIN_NAME
    """The model to start from: `builtin`, a folder from `train stance`, or `nothing`."""
    cross_encoder: bool = True
    """Train the cross-encoder, and leave as it starts the light model that votes beside it. Otherwise the
    light model learns and is alone, which --dropout, --embedder and --start nothing choose too."""
    encoder: Annotated[Checkpoint, Role.OPERATIONAL] = BUILTIN_NAME
    """The cross-encoder to start from: `builtin`, or a Hugging Face name or a folder, best an NLI model's."""
    frozen_layers: NonNegativeInt = 6
    """The cross-encoder's lower layers that are not trained, with the word vectors under them."""
    max_tokens: Annotated[int, Field(ge=16, le=512)] = 512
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
    epochs: PositiveInt = 2
    """Passes over the training data."""

    @classmethod
    def adjusted(cls, start: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        is_for_light = given.keys() & {"dropout", "embedder"} or given.get("start") == NOTHING
        reads = given.get("cross_encoder", start.get("cross_encoder", not is_for_light))
        if not TypeAdapter(bool).validate_python(reads):
            return _LIGHT | start
        start = {name: value for name, value in start.items() if (name, value) not in _LIGHT.items()}
        return ({} if given.get("encoder", BUILTIN_NAME) == BUILTIN_NAME else {"frozen_layers": 3}) | start

    @model_validator(mode="after")
    def _cross_encoder_has_its_rate(self) -> Self:
        if self.cross_encoder and not self.lora_rank and self.learning_rate >= 1e-3:
            raise ValueError("that --learning-rate is for the light model: add --preset small, or lower it")
        return self

    def built_in_space(self) -> Space:
        light = {} if self.cross_encoder else {"dropout": [0.2, 0.4, 0.6]}
        return {"balance": [0.0, 0.5, 1.0]} | light | super().built_in_space()

    def unused(self) -> set[str]:
        return {"dropout"} if self.cross_encoder else {"frozen_layers", "max_tokens", "lora_rank"}


class TuneStanceConfig(SweepSettings, TrainStanceConfig):
    """Search the stance model's settings."""
