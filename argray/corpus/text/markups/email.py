"""Reads the body of an e-mail: its text and quotes, without the other parts that `letter` finds."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from argray.corpus.text.markups.attribution import name_in, source_of
from argray.corpus.text.markups.letter import FIELD, NO_CONTEXT, Context, parse_letter
from argray.corpus.text.markups.paragraphs import UNNAMED, Aside, Paragraph, Source, leave_out
from argray.corpus.text.markups.plain import Line, paragraphs_of

_COUNTED_AS: dict[str, Aside] = {
    "attribution": "attribution_words",
    "header": "attribution_words",
    "greeting": "signature_words",
    "signature": "signature_words",
    "notice": "hidden_words",
}


def read(text: str, noted: Counter[str], context: Context = NO_CONTEXT) -> Iterator[Paragraph]:
    """Parse a mail's body into paragraphs of own text and quotes, without greetings and signatures."""
    kept, source = list[Line](), UNNAMED
    for (depth, role), run in groupby(parse_letter(text, context), lambda line: (line.depth, line.role)):
        lines = [line.text for line in run]
        if role == "text":
            kept += (Line(line, source if depth else None) for line in [*lines, ""])
            continue
        leave_out(" ".join(lines), _COUNTED_AS[role], noted)
        if role == "attribution" and not depth:  # it also stands for the quotes between the answers
            source = source_of(" ".join(lines))
        elif role == "header" and not depth:
            source = Source(
                None, next((name_in(field[2]) for field in map(FIELD.fullmatch, lines) if field), None)
            )
    return paragraphs_of(kept, noted, in_mail=True)
