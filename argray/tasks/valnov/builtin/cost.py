"""How long each built-in model would take on this machine, found without downloading it."""

import time
from collections.abc import Sequence

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.corpus.messages import Message
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.arguments import ArgumentFinder
from argray.tasks.valnov.builtin.conclusion import ConclusionModel

_TIMES_THE_EMBEDDER = {"builtin": 30.0, "builtin-fast": 3.5}
"""How many times as long as the default embedder each model takes on the same text.
The time goes with the weights in the layers: 302 and 42 million, against the embedder's 11."""
DOWNLOADS = {"builtin": "1.4 GB", "builtin-fast": "330 MB"}


def seconds_a_message(sample: Sequence[tuple[str, Message]], runtime: InferenceSettings) -> dict[str, float]:
    """Estimate each built-in model's seconds a message, by timing the embedder on (title, message) pairs."""
    embedder = Embedder(EmbedderSettings(), runtime)
    finder = ArgumentFinder(embedder, ConclusionModel.load())
    embedder(["Untimed, since this opens the model."])
    started = time.monotonic()
    found = [argument for title, message in sample for *_, argument in finder.arguments(title, [message])]
    finding = time.monotonic() - started
    embedder([" ".join(argument) for argument in found])
    reading = time.monotonic() - started - finding
    return {
        name: (finding + times * reading) / max(1, len(sample)) for name, times in _TIMES_THE_EMBEDDER.items()
    }
