"""The kinds of noise, and how a user names them."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from argray.settings import Settings, as_list


class NoiseKind(NamedTuple):
    strengths: tuple[float, ...]
    method: str
    """What was done, as a clause in which `{}` stands for the strength."""
    nlpaug: bool = False


_WORD_SHARES, _ROW_SHARES = (0.1, 0.3, 0.5), (0.5, 1.0)

NOISES = {
    "least-similar": NoiseKind(_ROW_SHARES, "the model read the least similar blocks in {} of the rows"),
    "swap": NoiseKind(_WORD_SHARES, "{} of the words each changed places with a neighbour", True),
    "crop": NoiseKind(_WORD_SHARES, "one run of {} of a text's words was cut out", True),
    "delete": NoiseKind(_WORD_SHARES, "{} of the words were deleted", True),
    "keyboard": NoiseKind(
        _WORD_SHARES, "{} of the words got typing errors, if four characters or longer", True
    ),
    "lowercase": NoiseKind(_ROW_SHARES, "{} of the rows lost their capitals and punctuation"),
    "off-topic": NoiseKind((0.2, 0.5), "an unrelated paragraph of about {} of a text's length was added"),
    "no-context": NoiseKind(
        _ROW_SHARES, "an argument was all that was left of its context in {} of the rows"
    ),
}


class Condition(NamedTuple):
    kind: str
    strength: float

    def __str__(self) -> str:
        return f"{self.kind}@{self.strength:g}"


def conditions(names: Iterable[str]) -> list[Condition]:
    """Parse noise names: `KIND@STRENGTH` is one condition, and `KIND` is each usual strength."""
    found = []
    for name in names:
        kind, at, given = name.partition("@")
        if kind not in NOISES:
            raise ValueError(f"there is no noise called {kind!r}; there are: {', '.join(NOISES)}")
        try:
            strengths = (float(f"{float(given):g}"),) if at else NOISES[kind].strengths
        except ValueError:
            raise ValueError(f"{name!r} needs a number after the @, such as {kind}@0.3") from None
        if not all(0 < strength <= 1 for strength in strengths):
            raise ValueError(f"the strength of {name!r} must be above 0 and at most 1")
        found += [Condition(kind, strength) for strength in strengths]
    return list(dict.fromkeys(found))


def _spelt_out(names: list[str]) -> list[str]:
    """Expand noise names into a `KIND@STRENGTH` name for each of their conditions."""
    return [str(condition) for condition in conditions(names)]


NoiseNames = Annotated[list[str], BeforeValidator(as_list), AfterValidator(_spelt_out)]


class RobustnessSettings(Settings):
    noise: NoiseNames = Field(list(NOISES), min_length=1, validate_default=True)
    """KIND@STRENGTH (above 0, at most 1), or KIND for its usual strengths. May repeat."""
