"""Tokenising, and the one place that forms batches of tokens."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tokenizers
from tokenizers import Encoding

from argray.corpus.text.characters import ONE_PSEUDONYM, storable, with_one_pseudonym
from argray.files import digest_files
from argray.models.checkpoint import find_checkpoint, load_pretrained
from argray.models.conversions import derived
from argray.models.hardware import survive_fork

Pair = tuple[str, str]
Text = str | Pair
"""One text, or two that a cross-encoder reads together."""
Pieces = tuple[tuple[str, ...], tuple[str, ...]]
"""Two texts, each in pieces that are to get a vector of their own."""

TokenBatch = dict[str, np.ndarray]

LONGEST_INPUT = 512
_MOST_CHARACTERS_A_TOKEN = 16
_BEYOND_THE_FINGERPRINT = ("tokenizer_config.json", "*_tokens*.json", "merges.txt", "*.model")


def _encodable(text: str) -> str:
    """Replace half surrogate pairs, on which the tokenizer raises, and pseudonyms. Offsets stay the same."""
    return with_one_pseudonym(storable(text))


def _model_input(text: str) -> str:
    """Spell a pseudonym as one word, since the many tokens of its digits would outweigh a short sentence."""
    return _encodable(text).replace(ONE_PSEUDONYM, "user")


def _piece_means(encoding: Encoding, sides: Sequence[Sequence[str]]) -> np.ndarray:
    side_of = np.array([-1 if side is None else side for side in encoding.sequence_ids])
    ends, rows = np.array([end for _, end in encoding.offsets]), [np.arange(len(encoding)) == 0]
    for number, side in enumerate(sides):
        piece_of = np.cumsum([len(piece) + 1 for piece in side]).searchsorted(ends, "right")
        rows += [(side_of == number) & (piece_of == piece) for piece in range(len(side))]
    weights = np.array(rows, dtype=np.float32)
    return weights / weights.sum(1, keepdims=True).clip(min=1)


def _save_tokenizer(checkpoint: Path, folder: Path) -> None:
    tokenizer = load_pretrained("AutoTokenizer", checkpoint)
    config = load_pretrained("AutoConfig", checkpoint)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    facts = {
        "padding_id": tokenizer.pad_token_id or 0,
        "typed": getattr(config, "type_vocab_size", 0) > 1,
        "longest": min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", LONGEST_INPUT)),
    }
    (folder / "facts.json").write_text(json.dumps(facts))


class Tokenizer:
    """A model's tokenizer, which loads without importing torch. `[SEP]` in a text stays text."""

    def __init__(self, model: str | Path, max_tokens: int = LONGEST_INPUT) -> None:
        checkpoint = find_checkpoint(model)
        files = sorted(file for pattern in _BEYOND_THE_FINGERPRINT for file in checkpoint.glob(pattern))
        name = f"tokenizer-{digest_files(files)}"
        folder = derived(checkpoint, name, lambda draft: _save_tokenizer(checkpoint, draft))
        facts = json.loads((folder / "facts.json").read_text())
        self.padding_id: int = facts["padding_id"]
        self.typed: bool = facts["typed"]
        self.max_tokens: int = min(max_tokens, facts["longest"])
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.size: int = self._tokenizer.get_vocab_size()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True

    def encode(self, texts: Sequence[Text]) -> list[Encoding]:
        """Tokenise the texts for the model. If a pair is too long, its longer text is cut."""
        self._tokenizer.enable_truncation(self.max_tokens)
        most = self.max_tokens * _MOST_CHARACTERS_A_TOKEN
        return self._tokenizer.encode_batch_fast(
            [
                _model_input(text[:most])
                if isinstance(text, str)
                else tuple(_model_input(t[:most]) for t in text)
                for text in texts
            ]
        )

    def encode_pieces(self, inputs: Sequence[Pieces]) -> tuple[list[Encoding], list[np.ndarray]]:
        """Tokenise the joined pieces, and give each input a matrix that averages its tokens' states.

        The first row takes the first token, and the others each take a piece.
        """
        self._tokenizer.enable_truncation(self.max_tokens)
        sides = [[[*map(_model_input, side)] for side in pieces] for pieces in inputs]
        encodings = self._tokenizer.encode_batch([tuple(map(" ".join, both)) for both in sides])
        return encodings, list(map(_piece_means, encodings, sides))

    def pieces(self, word: str) -> list[int]:
        """Return the token ids of one word, with no special tokens."""
        word = _model_input(word[: self.max_tokens * _MOST_CHARACTERS_A_TOKEN])
        return self._tokenizer.encode(word, add_special_tokens=False).ids[: self.max_tokens]

    def offsets(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        """Return each token's character span in each text, however long the text is."""
        survive_fork()
        self._tokenizer.no_truncation()
        encoded = self._tokenizer.encode_batch([_encodable(text) for text in texts], add_special_tokens=False)
        return [encoding.offsets for encoding in encoded]

    def pad(self, encodings: Sequence[Encoding]) -> TokenBatch:
        """Pad the encodings to one length, and return them as the model's keyword arguments."""
        lengths = np.array([len(encoding) for encoding in encodings])
        mask = np.arange(lengths.max()) < lengths[:, None]
        batch = {"input_ids": np.full(mask.shape, self.padding_id), "attention_mask": mask.astype(np.int64)}
        batch["input_ids"][mask] = [token for encoding in encodings for token in encoding.ids]
        if self.typed:
            batch["token_type_ids"] = np.zeros(mask.shape, dtype=np.int64)
            batch["token_type_ids"][mask] = [kind for encoding in encodings for kind in encoding.type_ids]
        return batch


def token_batches(lengths: Sequence[int], budget: int, padded: bool = True) -> Iterator[np.ndarray]:
    """Yield row numbers, longest row first, in batches of at most `budget` tokens with their padding.

    A batch also ends where a sixteenth of the budget would go on padding. A row over the budget goes alone.
    Int8 needs batches that are not `padded`: its rounding would blow up the tiny errors that padding brings.
    """
    sizes = np.asarray(lengths, dtype=np.int64)
    order = np.argsort(-sizes, kind="stable")
    start = 0
    while start < len(order):
        width = sizes[order[start]]
        fitting = order[start : start + max(1, budget // max(1, width))]
        count = int((np.cumsum(width - sizes[fitting]) <= padded * budget // 16).sum())
        yield fitting[:count]
        start += count
