"""How models are run."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, PositiveInt

from argray.models.checkpoint import follow_revisions, portable_name, revisions
from argray.settings import Location, Role, Settings

Precision = Literal["auto", "fp32", "int8", "bf16", "fp16"]
Checkpoint = Annotated[Location, AfterValidator(portable_name), Role.READ]
"""A Hugging Face name or a folder."""


class DeviceSettings(Settings):
    device: Annotated[Literal["auto", "cpu", "cuda"], Role.OPERATIONAL] = "auto"
    """auto takes GPUs where there are any that torch can use."""
    threads: Annotated[PositiveInt | None, Role.OPERATIONAL] = None
    """CPU threads of each worker."""
    precision: Precision = "auto"
    """Arithmetic for scoring. auto is int8 on a CPU and fp16 on a GPU; fp32 is plain torch."""

    def __getstate__(self) -> dict[Any, Any]:
        """These settings go to every process that opens a model, so they carry the sender's hub commits."""
        return super().__getstate__() | {"revisions": revisions()}

    def __setstate__(self, state: dict[Any, Any]) -> None:
        follow_revisions(state["revisions"])
        super().__setstate__(state)

    @property
    def use_gpu(self) -> bool | None:
        """Say whether a GPU is required or refused. None means that one is used if there is one."""
        if self.device == "auto":
            return {"int8": False, "fp16": True}.get(self.precision)
        return self.device == "cuda"

    def granted(self, cpus: int, gpus: int) -> Self:
        """Return these settings for a worker that has been given these CPUs and GPUs."""
        return self.model_copy(update={"threads": cpus, "device": "cuda" if gpus else "cpu"})


class InferenceSettings(DeviceSettings):
    batch_tokens: Annotated[PositiveInt | None, Role.OPERATIONAL] = None
    """Tokens in a batch when scoring, padding included. Default: chosen for the device."""
