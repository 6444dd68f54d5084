"""Noise in a text's words. Line breaks stay where they are, and at least one word is left."""

import random
import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

_LOCK = threading.Lock()


@cache
def _augmenter(kind: str) -> Any:
    # Importing nlpaug imports torch and transformers.
    from nlpaug.augmenter.char import KeyboardAug
    from nlpaug.augmenter.word import RandomWordAug

    # Its own tokenizer would respace the punctuation of words that it leaves alone.
    words = {"tokenizer": str.split, "reverse_tokenizer": list}
    return KeyboardAug(**words) if kind == "keyboard" else RandomWordAug(action=kind, **words)


def _augment(kind: str, words: Sequence[str], count: int, rng: random.Random) -> list[str]:
    """Run nlpaug with our random state, and restore that of the global generator, which it uses."""
    augmenter = _augmenter(kind)
    with _LOCK:
        augmenter.aug_min = augmenter.aug_max = augmenter.aug_word_min = augmenter.aug_word_max = count
        state = random.getstate()
        random.setstate(rng.getstate())
        try:
            return list(augmenter.augment(" ".join(words))[0])
        finally:
            random.setstate(state)


def _plain(word: str) -> str:
    return "".join(
        character for character in word.lower() if not unicodedata.category(character).startswith("P")
    )


def _changed(kind: str, words: list[str], count: int, rng: random.Random) -> list[str]:
    """Return what stands in each word's place after the noise, which may be an empty string."""
    if kind == "lowercase":
        return [_plain(word) for word in words]
    if not count:
        return words
    if kind == "keyboard":
        return _augment(kind, words, count, rng)
    # nlpaug gets the words' numbers, which tell afterwards what went where.
    numbers = [str(at) for at in range(len(words))]
    if kind == "swap":
        return [words[int(at)] for at in _augment(kind, numbers, count, rng)]
    count = min(count, len(words) - 1)
    action = "delete" if count == 1 else kind  # nlpaug's crop of one word fails
    left = set(_augment(action, numbers, count, rng))
    return [word if at in left else "" for at, word in zip(numbers, words, strict=True)]


def noise_words(kind: str, strength: float, text: str, rng: random.Random) -> str:
    """Apply word-level noise to a text. One of fewer than two words is returned as it is."""
    pieces = re.split(r"(\S+)", text)
    gaps, words = pieces[::2], pieces[1::2]
    if len(words) < 2:
        return text
    count = int(strength * len(words) + rng.random())  # rounded at random, so short texts get their share
    kept: list[str] = []
    gap = ""
    for before, word in zip(gaps, _changed(kind, words, count, rng), strict=False):
        gap = max(before, gap, key=lambda space: space.count("\n"))
        if word:
            kept += [gap if kept else gaps[0], word]
            gap = ""
    return "".join(kept) + gaps[-1] if kept else text


def words_changed(clean: str, noisy: str) -> tuple[int, int]:
    """Count the longer text's words outside the longest common subsequence, and all its words."""
    old, new = clean.split(), noisy.split()
    places: dict[str, int] = {}
    for at, word in enumerate(old):
        places[word] = places.get(word, 0) | 1 << at
    # A row of the usual table is held as the bits of one integer: a zero where the length steps up.
    row = full = (1 << len(old)) - 1
    for word in new:
        matches = row & places.get(word, 0)
        row = ((row + matches) | (row - matches)) & full
    total = max(len(old), len(new))
    return total - (len(old) - row.bit_count()), total
