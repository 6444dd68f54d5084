"""The name of each feature, in the order in which it is made.

Stored models list the names that they read, so a name keeps its meaning for ever.
`a~b.view` is the cosine of a part of the comment with a part of the parent.
"""

from collections.abc import Iterable, Sequence

from argray.errors import UserError
from argray.tasks.pairs.ranker.features.cues import CLASS_NAMES, SURFACE_NAMES


def prefixed(prefixes: str, names: str | Iterable[str]) -> list[str]:
    """Return every name under every prefix. In a text, spaces part them."""
    names = names.split() if isinstance(names, str) else list(names)
    return [f"{prefix}.{name}" for prefix in prefixes.split() for name in names]


def columns(wanted: Sequence[str], made: Sequence[str]) -> list[int]:
    """Return where a model's features are among those that are made."""
    if unknown := [name for name in wanted if name not in made]:
        raise UserError(f"the model reads the feature {unknown[0]!r}, which needs a newer argray")
    return [made.index(name) for name in wanted]


_VIEWS = "embedding word character bigram"
_BRIEF = prefixed("embedding lexical", "opening paragraph")

SIMILARITIES = [
    *prefixed("opening~sentence paragraph~sentence closest~sentence", _VIEWS),
    *prefixed("opening~paragraph paragraph~paragraph closest~paragraph", _VIEWS),
    *prefixed("sentence_before sentence_after", _BRIEF),
]
EVIDENCE = [
    *SIMILARITIES,
    *prefixed("pointing_words pointing_characters", "opening paragraph"),
    *prefixed("behind_best_sentence behind_best_paragraph", _BRIEF),
    *prefixed("paragraph_before paragraph_after", "embedding lexical"),
    *prefixed("comment~sentence comment~parent", "embedding word character"),
    "opening~parent.embedding",
    *prefixed("paragraph~parent", "embedding word character"),
]
PAIR = [
    *EVIDENCE,
    *prefixed("gap distance", "characters paragraphs"),
    *prefixed("same_turn", "from_start from_end"),
    *prefixed("echo", "auxiliaries pronouns persons"),
    *prefixed("parent", "is_post sentences paragraphs"),
    "comment.paragraphs",
    *prefixed("sentence", "place is_first is_last in_first_paragraph in_last_paragraph"),
    *prefixed("sentence", "starts_paragraph ends_paragraph place_in_paragraph paragraph_size"),
    *prefixed("sentence", SURFACE_NAMES),
    *prefixed("sentence_after", SURFACE_NAMES[:3]),
    *prefixed("sentence", CLASS_NAMES),
    *prefixed("paragraph", "place is_first is_last length"),
    *prefixed("opening", SURFACE_NAMES),
]
JOINT = [
    *prefixed("first_pass", "sentence paragraph"),
    *prefixed("in_order", "forwards backwards"),
    *prefixed("answered_just_before answered_just_after", "sentence paragraph earlier_sentence"),
    *prefixed("answered_before answered_after", "sentence paragraph"),
]
RELATED = [
    *prefixed("expected", EVIDENCE),
    *prefixed("best", EVIDENCE[:12]),
    "peak",
    *prefixed("mean_best", EVIDENCE),
    *prefixed("most_best", EVIDENCE[:12]),
    *prefixed("size", "parent comment difference"),
]
ANSWER = [
    *prefixed("passage", "chance best_sentence first_sentence share_of_comment against_best_paragraph"),
    *prefixed("passage", "against_best_sentence chance_in_comment parent_sentences comment_paragraphs"),
    *prefixed("related", "paragraph comment log_chance"),
    *prefixed("most", EVIDENCE),
]
