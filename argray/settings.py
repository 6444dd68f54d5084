"""The one config type. Each field is a flag, a key of `--config` and a Python keyword."""

import os
from collections.abc import Mapping
from enum import Enum
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, PositiveInt, ValidationError
from upath import UPath

from argray.errors import UserError


class Role(Enum):
    """Marks for fields, given through `Annotated`."""

    POSITIONAL = "given on the command line without a flag"
    READ = "names files that are read, which every node of a cluster must see"
    OPERATIONAL = "leaves results as they are, or is compared by content, so a rerun may change it"
    SECRET = "is never shown, even where it is wrong"


def _as_text(value: Any) -> Any:
    if isinstance(value, UPath):  # a remote one is no PathLike
        return str(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def as_list(value: Any) -> Any:
    """Wrap a single path or string in a list, and leave any other value as it is."""
    return [value] if isinstance(value, str | os.PathLike | UPath) else value


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError("there is no such text encoding") from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]
Location = Annotated[str, BeforeValidator(_as_text)]
Locations = Annotated[list[Location], BeforeValidator(as_list)]


Part = TypeVar("Part", bound="Settings")


def flag(field: str) -> str:
    """Return the command-line flag of a field, such as `--use-gpu` for `use_gpu`."""
    return "--" + field.replace("_", "-")


class Settings(BaseModel):
    """The base of every config. A field's docstring is its help text."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate the values, and report any fault as a `UserError` that names its flag."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UserError("; ".join(cls._explain(fault) for fault in error.errors())) from None

    @classmethod
    def _explain(cls, fault: Mapping[str, Any]) -> str:
        if not fault["loc"]:
            return str(fault["msg"]).removeprefix("Value error, ")
        name = str(fault["loc"][0])
        if name not in cls.model_fields:
            return f"there is no setting called {name!r}"
        shown = name.upper() if cls.has_role(name, Role.POSITIONAL) else flag(name)
        if fault["type"] == "missing":
            return f"{shown} is required"
        value = "" if cls.has_role(name, Role.SECRET) else f" {fault['input']!r}"
        return f"{shown}{value}: {fault['msg'].removeprefix('Value error, ')}"

    @classmethod
    def has_role(cls, field: str, role: Role) -> bool:
        return role in cls.model_fields[field].metadata

    def only(self, kind: type[Part]) -> Part:
        """Return just the settings of one base class, for a step that should see no others."""
        return kind.model_construct(**{name: getattr(self, name) for name in kind.model_fields})

    def affecting_results(self) -> dict[str, Any]:
        """Return the settings that shape the results, which a rerun must not change."""
        values = self.model_dump(mode="json")
        return {name: value for name, value in values.items() if not self.has_role(name, Role.OPERATIONAL)}


class RunSettings(Settings):
    """What every command takes."""

    out: Annotated[Location | None, Role.OPERATIONAL] = None
    """Folder or s3:// address for the results. Default: $ARGRAY_STORAGE/COMMAND, else ./runs/COMMAND."""
    workers: Annotated[PositiveInt | None, Role.OPERATIONAL] = None
    """Worker processes. Default: one for each GPU, or as many as the CPUs allow."""
    seed: int = 0
    """Seed of every random choice."""
    encoding: Encoding = "utf-8"
    """Encoding of the input files, such as cp1252 or utf-16."""
