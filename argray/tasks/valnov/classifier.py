"""Scoring arguments with a trained model. No Ray."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from argray.files import cache_folder
from argray.models.folder import open_model
from argray.models.hardware import resolve, survive_fork
from argray.models.settings import InferenceSettings
from argray.models.torch_backend import attention_for_any_shape
from argray.tasks.valnov.data.examples import Example
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.decisions import Decisions
from argray.tasks.valnov.networks.model_files import ENCODER, frozen_part, load_trained
from argray.tasks.valnov.settings import Architecture

_HELD_AT_ONCE = 512
_BATCH = 16


class ValnovClassifier:
    """Says whether a conclusion follows from its premise (validity), and adds something to it (novelty)."""

    def __init__(self, folder: str | Path, runtime: InferenceSettings) -> None:
        local, manifest = open_model(folder, "valnov")
        architecture = Architecture.parse(manifest["architecture"])
        self.decisions = Decisions(**manifest["decisions"])
        self._frozen = frozen_part(local / ENCODER, manifest["encoder_hash"], architecture, runtime)
        chosen = resolve(runtime)
        torch.set_num_threads(chosen.threads or 1)
        self._trained = load_trained(local, architecture).to(chosen.device)

    @torch.no_grad()
    def scores(self, arguments: Sequence[Argument], remember: bool = False) -> np.ndarray:
        """Return logits of validity and novelty. `remember` caches the frozen layers' outputs on disk."""
        survive_fork()
        arguments = [argument.tidied() for argument in arguments]
        distinct = sorted(set(arguments), key=lambda argument: (sum(map(len, argument)), argument))
        found: dict[Argument, np.ndarray] = {}
        for start in range(0, len(distinct), _HELD_AT_ONCE):
            some = distinct[start : start + _HELD_AT_ONCE]
            inputs = (
                self._frozen.inputs(some, cache_folder() / "valnov" if remember else None)
                if self._frozen
                else []
            )
            for at in range(0, len(some), _BATCH):
                batch = Example(some[at : at + _BATCH], inputs[at : at + _BATCH])
                with attention_for_any_shape():
                    scores = self._trained([batch])["scores"]
                found |= zip(batch.arguments, scores.cpu().numpy(), strict=True)
        return np.array([found[argument] for argument in arguments]).reshape(-1, 2)
