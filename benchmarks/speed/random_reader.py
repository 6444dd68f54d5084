"""A reader with random weights, and made-up passes for it. Neither needs a download."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import torch
import transformers

from argray.files import SAMPLE
from argray.models.layers import arrays_of
from argray.models.weights import save_arrays
from argray.tasks.pairs.reader.lessons import Lesson
from argray.tasks.pairs.reader.network import ReaderHead
from argray.tasks.pairs.reader.passes import Pass
from argray.tasks.pairs.reader.phase import ReaderPhase
from argray.tasks.pairs.reader.reader import HEAD_FILE
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.training.loop import State, Trainer
from argray.training.task import Outputs, Prepared

XSMALL = {"num_hidden_layers": 12, "hidden_size": 384, "intermediate_size": 1536, "vocab_size": 128_100}
"""The shape of cross-encoder/nli-deberta-v3-xsmall, on which the built-in reader is built."""
TINY = {"num_hidden_layers": 2, "hidden_size": 48, "intermediate_size": 96, "vocab_size": 1000}
_DEBERTA_V3 = {
    "num_attention_heads": 6,
    "relative_attention": True,
    "position_buckets": 256,
    "position_biased_input": False,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}
_WORDS = sorted(set(re.findall("[a-z]+", (SAMPLE / "threads.jsonl").read_text("utf-8"))))[:990]


def write_reader(folder: Path, shape: dict[str, int]) -> Path:
    """Save a checkpoint that argray opens as a reader, and `sentence-transformers` as a cross-encoder."""
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "cls", "sep", "unk")}
    pieces = [*special.values(), *(f"▁{word}" for word in _WORDS)]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], 3))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    saved = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=512, **special)
    saved.save_pretrained(folder)
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    width = shape["hidden_size"]
    config = transformers.DebertaV2Config(**shape, **_DEBERTA_V3, pooler_hidden_size=width, num_labels=3)
    transformers.DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    save_arrays(folder / HEAD_FILE, arrays_of(ReaderHead(width)))
    return folder


def made_up_examples(count: int) -> list[Lesson]:
    """Draw passes of three to seven sentences and one to four paragraphs, with labels by chance."""
    random = np.random.default_rng(0)

    def texts(number: int, most_words: int) -> tuple[str, ...]:
        drawn = (random.integers(len(_WORDS), size=size) for size in random.integers(5, most_words, number))
        return tuple(" ".join(_WORDS[word] for word in words) for words in drawn)

    def example(sentences: int, paragraphs: int) -> Lesson:
        shown = Pass((texts(sentences, 35), texts(paragraphs, 65)), np.zeros((paragraphs, sentences)))
        answers = {"target": sentences + 1, "scope": 3, "stance": 3}
        labels = {name: np.eye(n)[random.integers(n, size=paragraphs)] for name, n in answers.items()}
        return Lesson(shown, {name: np.zeros(n) for name, n in answers.items()}, labels)

    return [example(*sizes) for sizes in random.integers((3, 1), (8, 5), (count, 2)).tolist()]


def train(
    folder: Path, examples: list[Lesson], device: str, on_batch: Callable[[Any], object], **settings: Any
) -> State:
    """Train every layer with the reader's own phase and the one loop. `on_batch` is given each batch."""

    class Alone(ReaderPhase):
        def phases(self) -> list[ReaderPhase]:
            return [self]

        def examples(self, prepared: Prepared[Lesson], weights: object) -> Prepared[Lesson]:
            return prepared

        def loss(self, model: Any, outputs: Outputs, examples: Any) -> dict[str, torch.Tensor]:
            on_batch(examples)
            return super().loss(model, outputs, examples)

    task: Any = Alone(TrainPairsConfig.parse({"encoder": str(folder), "frozen_layers": 0} | settings))
    return Trainer(task, Prepared(examples, []), torch.device(device)).fit()
