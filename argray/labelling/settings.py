"""Settings of `label`."""

import json
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from argray.settings import Location, Role, RunSettings, as_list

KEY_VARIABLE = "OPENAI_API_KEY"
_TOKEN_LIMITS = ("max_completion_tokens", "max_tokens")
_OWN_FIELDS = ("model", "messages", "response_format", "stream", "n")


def _address(given: str) -> str:
    """Check an API's address. It is stored with the results, so it may hold no secret."""
    parts = urlsplit(given := given.strip())
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(f"the address may hold no password or query. Put the key in ${KEY_VARIABLE}")
    try:
        is_whole = parts.hostname and parts.port != 0 and given.isprintable() and " " not in given
    except ValueError:
        is_whole = False
    if parts.scheme not in ("http", "https") or not is_whole:
        raise ValueError("expected an address such as http://127.0.0.1:8080/v1")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def _name(given: str) -> str:
    if not given.strip() or not given.isprintable():
        raise ValueError("expected a model's name")
    return given.strip()


def _option(given: str) -> tuple[str, Any]:
    """Split `NAME=VALUE`. The value is JSON, or else plain text."""
    name, sign, value = map(str.strip, given.partition("="))
    if not (name and sign) or name in _OWN_FIELDS:
        raise ValueError(f"--llm-option takes NAME=VALUE, with any name but {', '.join(_OWN_FIELDS)}")
    try:
        return name, json.loads(value, parse_constant=str)
    except ValueError:
        return name, value


class LabelConfig(RunSettings):
    """Have a language model label a sample of links: their target and stance, or a codebook's codes."""

    scored: Annotated[Location, Role.POSITIONAL, Role.READ]
    """A folder that `score` wrote."""
    llm: Annotated[str, AfterValidator(_address), Role.SECRET]
    """An OpenAI-compatible address, such as http://127.0.0.1:8080/v1. The key is $OPENAI_API_KEY."""
    llm_model: Annotated[str, AfterValidator(_name)]
    """The model's name at that address."""
    llm_option: Annotated[list[str], BeforeValidator(as_list)] = Field(default=[])
    """A field of each request, as NAME=VALUE, such as reasoning_effort=low. temperature is 0 and
    max_completion_tokens 1000 unless given, and null leaves a field out. May repeat."""
    codebook: Annotated[Location | None, Role.READ] = None
    """A YAML file of your own codes, to ask for in place of target and stance."""
    sample: PositiveInt = 200
    """Links to label. They are those that `audit` draws with the same --seed."""
    all: bool = False
    """Label every link."""
    concurrency: Annotated[int, Field(ge=1, le=256)] = 8
    """Requests under way at once."""
    retries: NonNegativeInt = 6
    """How often a request is repeated after a rate limit, a server's error or a time-out."""
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 300
    """Seconds to wait for an answer."""
    retry_blank: bool = False
    """Ask again for the rows that were refused, cut off or outside the schema."""
    send_names: bool = False
    """Send the texts of a folder in which people's names are not masked."""
    dry_run: bool = False
    """Only show one prompt and count the tokens. Nothing is sent or written."""

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if self.all and "sample" in self.model_fields_set:
            raise ValueError("give either --sample or --all")
        self.request_fields()
        return self

    def request_fields(self) -> dict[str, Any]:
        """Return the fields of each request, besides its prompt and schema."""
        given = dict(map(_option, self.llm_option))
        limit = {} if given.keys() & _TOKEN_LIMITS else {_TOKEN_LIMITS[0]: 1000}
        fields = {"temperature": 0} | limit | given
        return {name: value for name, value in fields.items() if value is not None}

    def affecting_results(self) -> dict[str, Any]:
        """Return what shapes a whole answer. A rerun may change the sample, the address and the limits."""
        shaping = {name: value for name, value in self.request_fields().items() if name not in _TOKEN_LIMITS}
        return {"llm_model": self.llm_model, "llm_option": shaping}
