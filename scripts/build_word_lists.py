"""Write the lists of ordinary English words by which masking tells a word from a user's name.

python -m scripts.build_word_lists --cmv DUMP --aita DUMP --college CLONE --4forums CLONE
"""

import argparse
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from argray.corpus.masking.words import folded, is_given_name
from recipes.labels.forums import add_sources, given_sources, training_messages

FOLDER = Path(__file__).parents[1] / "argray" / "corpus" / "masking" / "word_lists"
_WORD = re.compile(r"(?<![\w/@.-])[^\W\d_][^\W_]*(?:-[^\W_]+)*(?![\w/@])")
_FEWEST_THREADS, _FEWEST_THREADS_OF_A_PROPER_NOUN = 5, 25


def threads_with_each_word(forum: str, folder: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for _, messages in groupby(training_messages(forum, folder), lambda message: message.thread_id):
        counts.update(set(_WORD.findall(" ".join(message.text for message in messages))))
    return counts


def _write(name: str, words: Iterable[str]) -> None:
    lines = textwrap.wrap(" ".join(sorted(words)), 110, break_on_hyphens=False)
    (FOLDER / f"{name}.txt").write_text("\n".join([*lines, ""]), "utf-8")


def write_lists(forums: Sequence[Counter[str]]) -> None:
    """A word must occur in two forums, which keeps out the names of one forum's users."""
    total = sum(forums, Counter[str]())
    english, proper = set(), set()
    for word, threads in total.items():
        if len(word) < 3 or sum(word in forum for forum in forums) < 2:
            continue
        if word.islower():
            share = 0.5 if is_given_name(word) else 0.25  # of the threads that have it with a capital
            if threads >= max(_FEWEST_THREADS, share * total[word.title()]):
                english.add(folded(word))
        elif threads >= _FEWEST_THREADS_OF_A_PROPER_NOUN and not is_given_name(folded(word)):
            proper.add(folded(word))
    _write("english", english)
    _write("proper", (word for word in proper if word not in english or total[word.title()] > total[word]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_sources(parser)
    write_lists([threads_with_each_word(*source) for source in given_sources(parser.parse_args()).items()])
