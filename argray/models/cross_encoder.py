"""The one cross-encoder that every task trains. `Encoder` scores with what it saves, and needs no torch."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor, nn

from argray.models.adapters import add_adapters, freeze, merged
from argray.models.checkpoint import load_pretrained
from argray.models.deberta import quicken_attention
from argray.models.deltas import whole_checkpoint
from argray.models.first_token import first_token_only
from argray.models.labels import label_order
from argray.models.tokens import LONGEST_INPUT, Pair, Pieces, Tokenizer, token_batches

_BATCH_TOKENS_ON_CPU, _BATCH_TOKENS_ON_GPU = 2048, 32_768
_Batches = Iterator[tuple[np.ndarray, list[Encoding]]]


class CrossEncoder(nn.Module):
    """A transformer that reads two texts together, under a head with one logit for each of `labels`.

    The checkpoint's own head is the starting point if it has as many outputs. Its outputs are matched to
    `labels` by name, or by the names in `start_labels`, such as NLI's. With no labels there is no head.
    `dropout` replaces the checkpoint's rates. `all_tokens` keeps the last layer's state of every token.
    """

    def __init__(
        self,
        encoder: str | Path,
        labels: Sequence[str] = (),
        *,
        start_labels: Sequence[str] = (),
        max_tokens: int = LONGEST_INPUT,
        frozen_layers: int = 0,
        lora_rank: int = 0,
        dropout: float | None = None,
        all_tokens: bool = False,
    ) -> None:
        super().__init__()
        self.checkpoint = whole_checkpoint(encoder)
        self.tokenizer = Tokenizer(self.checkpoint, max_tokens)
        known = label_order(self.checkpoint, labels) or label_order(self.checkpoint, start_labels)
        self.order = known or list(range(len(labels)))
        """The head's output for each of `labels`."""
        self.model = self._load(labels).train()
        quicken_attention(self.model)
        if not all_tokens:
            first_token_only(self.model)
        for module in self.model.modules():
            if dropout is not None and isinstance(module, nn.Dropout):
                module.p = dropout
        if frozen_layers:
            freeze(self.model.base_model, frozen_layers)
        if lora_rank:
            add_adapters(self.model.base_model, lora_rank)

    def _load(self, labels: Sequence[str]) -> Any:
        if not labels:
            return load_pretrained("AutoModel", self.checkpoint, dtype=torch.float32)
        return load_pretrained(
            "AutoModelForSequenceClassification",
            self.checkpoint,
            id2label=dict(zip(self.order, labels, strict=True)),
            label2id=dict(zip(labels, self.order, strict=True)),
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        )

    def token_batches(self, encodings: Sequence[Encoding], batch_tokens: int | None = None) -> _Batches:
        on_gpu = self.model.device.type == "cuda"
        budget = batch_tokens or (_BATCH_TOKENS_ON_GPU if on_gpu else _BATCH_TOKENS_ON_CPU)
        for rows in token_batches(list(map(len, encodings)), budget):
            yield rows, [encodings[row] for row in rows]

    def batches(self, pairs: Sequence[Pair], batch_tokens: int | None = None) -> _Batches:
        """Group pairs of like length, to save padding, and yield each group's row numbers and tokens."""
        return self.token_batches(self.tokenizer.encode(pairs), batch_tokens)

    def run(self, encodings: Sequence[Encoding]) -> tuple[Tensor, Sequence[Tensor]]:
        """Return one batch's logits, in the order of `labels`, and every layer's hidden states."""
        padded = self.tokenizer.pad(encodings)
        inputs = {name: torch.from_numpy(values).to(self.model.device) for name, values in padded.items()}
        result = self.model(**inputs, output_hidden_states=True)
        states = result.hidden_states
        logits = result.logits[:, self.order] if self.order else states[-1][:, 0, :0]
        return logits.float(), states

    def forward(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        """Return each pair's logits, and the last hidden state of its first token."""
        batches, logits, vectors = [], [], []
        for rows, encodings in self.batches(pairs):
            batch_logits, states = self.run(encodings)
            batches.append(rows)
            logits.append(batch_logits)
            vectors.append(states[-1][:, 0].float())
        given_order = np.concatenate(batches).argsort().tolist()
        return torch.cat(logits)[given_order], torch.cat(vectors)[given_order]

    def pieces(self, inputs: Sequence[Pieces]) -> list[Tensor]:
        """Return for each input the state of its first token, and the mean state of each piece."""
        encodings, means = self.tokenizer.encode_pieces(inputs)
        found: dict[int, Tensor] = {}
        for rows, some in self.token_batches(encodings):
            for row, states in zip(rows.tolist(), self.run(some)[1][-1].float(), strict=True):
                found[row] = states.new_tensor(means[row]) @ states[: len(encodings[row])]
        return [found[row] for row in range(len(inputs))]

    def save(self, folder: Path) -> None:
        """Write a whole Hugging Face checkpoint, with any adapters folded in."""
        merged(self.model).save_pretrained(folder)
        load_pretrained("AutoTokenizer", self.checkpoint).save_pretrained(folder)
