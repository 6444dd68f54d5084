"""The settings that a sweep varies: reading them, checking them, and making a trial's config."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from argray.config_file import read_yaml
from argray.errors import UserError
from argray.settings import Role, Settings, flag
from argray.training.settings import Space, TrainSettings

Point = Mapping[str, Any]
"""For each key of a space, a number in its range or a place in its list."""


class Range(Settings):
    low: float
    high: float
    log: bool = False


def _names(key: str) -> list[str]:
    """Split a key such as `blocks,block-tokens` into the names of its settings."""
    return [name.strip().replace("-", "_") for name in key.split(",")]


def _read(address: str) -> Space:
    space = read_yaml(address, typed=True)  # a stored sweep has a hash of the typed values
    if not isinstance(space, dict) or not space:
        raise UserError(
            f"{address}: expected lines such as 'epochs: [2, 3]' or 'clip: {{low: 0.5, high: 2}}'"
        )
    return {str(key): values for key, values in space.items()}


def _built_in(base: TrainSettings, grid: bool) -> Space:
    """Return the task's own space, less the settings that the user has fixed or switched off."""
    preset = type(base).parse({"preset": base.preset})
    fixed = {name for name, value in base if value != getattr(preset, name)} | base.unused()
    space = {key: values for key, values in base.built_in_space().items() if not fixed & set(_names(key))}
    space = {key: values for key, values in space.items() if isinstance(values, list) or not grid}
    if not space:
        raise UserError(
            f"these settings leave nothing to vary in the built-in space of {base.preset}: give --space"
        )
    return space


def _dimension(key: str, values: Any) -> list[Any] | Range:
    """Parse one setting's values in a search space, as a list of choices or a range."""
    width = len(_names(key))
    if isinstance(values, list) and values:
        if width > 1 and not all(isinstance(value, list | tuple) and len(value) == width for value in values):
            raise UserError(f"{key}: each value must be a list of {width}")
        return values
    try:
        span = Range.parse(values)
    except UserError:
        raise UserError(f"{key}: expected a list of values, or numbers as in {{low: 1, high: 2}}") from None
    if width > 1 or span.low >= span.high or (span.log and span.low <= 0):
        raise UserError(f"{key}: a range is of one setting, with low under high, and over 0 on a log scale")
    return span


@dataclass(frozen=True)
class SearchSpace:
    base: TrainSettings
    dimensions: dict[str, list[Any] | Range]

    @classmethod
    def of(cls, base: TrainSettings, file: str | None, grid: bool) -> "SearchSpace":
        """Read and check the search space in `file`, or else take the task's built-in one."""
        given = _read(file) if file else _built_in(base, grid)
        try:
            space = cls(base, {key: _dimension(key, values) for key, values in given.items()})
            space._check(grid)
        except UserError as error:
            raise UserError(f"{file or 'the built-in space'}: {error}") from None
        return space

    @property
    def names(self) -> list[str]:
        return [name for key in self.dimensions for name in _names(key)]

    def as_dict(self) -> Space:
        """Return the space as a `--space` file holds it."""
        return {
            key: values.model_dump() if isinstance(values, Range) else values
            for key, values in self.dimensions.items()
        }

    def is_whole(self, key: str) -> bool:
        """Whether a range is of integers."""
        return type(getattr(self.base, _names(key)[0])) is int

    def config(self, point: Point) -> TrainSettings:
        """Return the training config at one point of the space."""
        values: dict[str, Any] = {}
        for key, place in point.items():
            dimension, names = self.dimensions[key], _names(key)
            value: Any = place if isinstance(dimension, Range) else dimension[int(place)]
            values |= dict(zip(names, value if len(names) > 1 else [value], strict=True))
        return type(self.base).parse(self.base.model_dump() | values)

    def _corners(self, key: str) -> list[float]:
        """Return a range's two ends, or the index of each choice in a list."""
        dimension = self.dimensions[key]
        return [dimension.low, dimension.high] if isinstance(dimension, Range) else [*range(len(dimension))]

    def grid(self) -> Iterator[Point]:
        for places in itertools.product(*map(self._corners, self.dimensions)):
            yield dict(zip(self.dimensions, places, strict=True))

    def least(self, name: str) -> Any:
        """Return the lowest value that a trial can have for a setting."""
        keys = [key for key in self.dimensions if name in _names(key)]
        tried = [self.config({key: place}) for key in keys for place in self._corners(key)]
        return min(getattr(config, name) for config in tried or [self.base])

    def _check(self, grid: bool) -> None:
        for name in self.names:
            if name not in type(self.base).model_fields:
                raise UserError(f"there is no setting called {name!r}")
            if name == "preset" or self.base.has_role(name, Role.OPERATIONAL) or self.names.count(name) > 1:
                raise UserError(f"{flag(name)} cannot be varied, or is named twice")
        if grid and (ranges := [key for key, span in self.dimensions.items() if isinstance(span, Range)]):
            raise UserError(f"{ranges[0]}: --search grid needs a list of values, not a range")
        # One setting of the space may switch another on.
        tried = [self.config({key: place}) for key in self.dimensions for place in self._corners(key)]
        if idle := set(self.names).intersection(*(config.unused() for config in tried)):
            raise UserError(f"preset {self.base.preset} with these settings does not use {flag(min(idle))}")
