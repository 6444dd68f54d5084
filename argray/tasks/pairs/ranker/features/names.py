"""The name of each feature, in the order in which it is made.

Stored models list the names that they read, so a name keeps its meaning for ever.
`a~b.view` is the cosine of a part of the comment with a part of the parent.
"""

from collections.abc import Iterable, Sequence

from argray.errors import UserError
from argray.tasks.pairs.ranker.features.cues import CLASS_NAMES, SURFACE_NAMES


def each(prefixes: str, names: str | Iterable[str]) -> list[str]:
    """Return every name under every prefix. In a text, spaces part them."""
    names = names.split() if isinstance(names, str) else list(names)
    return [f"{prefix}.{name}" for prefix in prefixes.split() for name in names]


def columns(wanted: Sequence[str], made: Sequence[str]) -> list[int]:
    """Return where a model's features are among those that are made."""
    if unknown := [name for name in wanted if name not in made]:
        raise UserError(f"the model reads the feature {unknown[0]!r}, which needs a newer argray")
    return [made.index(name) for name in wanted]


_VIEWS = "embedding word character bigram"
_BRIEF = each("embedding lexical", "opening paragraph")

SIMILARITIES = [
    *each("opening~sentence paragraph~sentence closest~sentence", _VIEWS),
    *each("opening~paragraph paragraph~paragraph closest~paragraph", _VIEWS),
    *each("sentence_before sentence_after", _BRIEF),
]
EVIDENCE = [
    *SIMILARITIES,
    *each("pointing_words pointing_characters", "opening paragraph"),
    *each("behind_best_sentence behind_best_paragraph", _BRIEF),
    *each("paragraph_before paragraph_after", "embedding lexical"),
    *each("comment~sentence comment~parent", "embedding word character"),
    "opening~parent.embedding",
    *each("paragraph~parent", "embedding word character"),
]
PAIR = [
    *EVIDENCE,
    *each("gap distance", "characters paragraphs"),
    *each("same_turn", "from_start from_end"),
    *each("echo", "auxiliaries pronouns persons"),
    *each("parent", "is_post sentences paragraphs"),
    "comment.paragraphs",
    *each("sentence", "place is_first is_last in_first_paragraph in_last_paragraph"),
    *each("sentence", "starts_paragraph ends_paragraph place_in_paragraph paragraph_size"),
    *each("sentence", SURFACE_NAMES),
    *each("sentence_after", SURFACE_NAMES[:3]),
    *each("sentence", CLASS_NAMES),
    *each("paragraph", "place is_first is_last length"),
    *each("opening", SURFACE_NAMES),
]
JOINT = [
    *each("first_pass", "sentence paragraph"),
    *each("in_order", "forwards backwards"),
    *each("answered_just_before answered_just_after", "sentence paragraph earlier_sentence"),
    *each("answered_before answered_after", "sentence paragraph"),
]
RELATED = [
    *each("expected", EVIDENCE),
    *each("best", EVIDENCE[:12]),
    "peak",
    *each("mean_best", EVIDENCE),
    *each("most_best", EVIDENCE[:12]),
    *each("size", "parent comment difference"),
]
ANSWER = [
    *each("passage", "chance best_sentence first_sentence share_of_comment against_best_paragraph"),
    *each("passage", "against_best_sentence chance_in_comment parent_sentences comment_paragraphs"),
    *each("related", "paragraph comment log_chance"),
    *each("most", EVIDENCE),
]
