"""The noise of one row, which depends on the condition, the seed and the row's id alone."""

import random
import re
from dataclasses import dataclass

from argray.corpus.text.sentences import Span
from argray.evaluation.noise_asides import aside
from argray.evaluation.noise_settings import Condition
from argray.evaluation.noise_words import noise_words
from argray.files import digest_value


@dataclass(frozen=True)
class Noise:
    """The noise of one row. Each text of the row, named by `field`, has a random draw of its own."""

    condition: Condition
    seed: int
    id: str

    def _rng(self, *field: str) -> random.Random:
        return random.Random(digest_value([self.seed, self.id, self.condition.kind, *field]))

    def strikes(self, kind: str) -> bool:
        """Whether this row gets `kind`, a noise of whole rows.

        A row struck at one strength is struck at all higher ones.
        """
        return self.condition.kind == kind and self._rng().random() < self.condition.strength

    def _words(self, text: str, *field: str) -> str:
        """Apply the condition's word-level noise to a text, if it is of that kind."""
        kind, strength = self.condition
        if kind in ("swap", "crop", "delete", "keyboard") or self.strikes("lowercase"):
            return noise_words(kind, strength, text, self._rng(*field))
        return text

    def _with_aside(self, context: str, span: Span, field: str) -> tuple[str, Span]:
        """Insert an off-topic paragraph into a context, and return it with the argument's new span."""
        (start, end), words, rng = span, len(context.split()), self._rng(field)
        if words < 2:
            return context, span
        # Chatter that a quotation shared with one of its replies would be a false cue, not just noise.
        paragraph = aside(self.condition.strength * words, self._rng(), backwards=field == "quotation")
        breaks = [found.end() for found in re.finditer(r"\n\n+", context)]
        at = rng.choice([0, *(at for at in breaks if not start < at < end), len(context)])
        if at == len(context):
            return f"{context}\n\n{paragraph}", span
        shift = len(paragraph) + 2 if at <= start else 0
        return f"{context[:at]}{paragraph}\n\n{context[at:]}", (start + shift, end + shift)

    def text(self, text: str, field: str) -> str:
        """Add noise to a text that has no context."""
        return self.in_context(text, (0, len(text)), field)[0]

    def in_context(self, context: str, span: Span, field: str) -> tuple[str, Span]:
        """Add noise to a context, and return it with the new place of the argument that was at `span`."""
        start, end = span
        if self.strikes("no-context"):
            return context[start:end], (0, end - start)
        if self.condition.kind == "off-topic":
            return self._with_aside(context, span, field)
        before = self._words(context[:start], field, "before")
        argument = self._words(context[start:end], field)
        after = self._words(context[end:], field, "after")
        return before + argument + after, (len(before), len(before) + len(argument))
