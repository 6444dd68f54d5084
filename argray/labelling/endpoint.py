"""The one place that talks to a language model's server, and that knows its key."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import openai

from argray.errors import UserError, first_line
from argray.labelling.answers import Answer, Fault
from argray.labelling.prompt import Request
from argray.labelling.settings import KEY_VARIABLE, LabelConfig

_OF_ONE_ROW = re.compile(
    r"context.(?:length|size|window)|too (?:long|large)|content.?(?:filter|policy|management)|invalid_prompt",
    re.IGNORECASE,
)
_CONNECT_SECONDS = 10


class Rejected(Exception):
    """The server would not take a request, and so charged nothing for it."""

    def __init__(self, cause: str, of_one_row: bool) -> None:
        super().__init__(cause)
        self.of_one_row = of_one_row
        """Whether the cause is known to lie in the row's text, and not in the settings."""


def _at(value: Any, *path: str | int) -> Any:
    """Look into a server's JSON, which may have any shape. What is not there is None."""
    with suppress(LookupError, TypeError):
        for step in path:
            value = value[step]
        return value
    return None


def _same_model(asked: str, served: str) -> bool:
    """Whether two names are one model's. A server may add or drop an owner, a version or a file's ending."""
    shorter, longer = sorted((name.casefold().rpartition("/")[2] for name in (asked, served)), key=len)
    return shorter in longer


class Endpoint:
    def __init__(self, config: LabelConfig) -> None:
        self.address, self.model, self.fields = config.llm, config.llm_model, config.request_fields()
        self._key, self._listed = os.environ.get(KEY_VARIABLE, "").strip(), list[str]()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise UserError(f"${KEY_VARIABLE} holds a space or a character that no key has. Set it again.")
        # A redirect would take the text elsewhere, and so would a proxy that is not merely a TLS tunnel.
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=config.llm.startswith("https:"))
        self.client = openai.OpenAI(
            base_url=config.llm,
            api_key=self._key or "none",  # a local server needs none, and the client insists
            http_client=http,
            max_retries=config.retries,
            timeout=openai.Timeout(config.timeout, connect=_CONNECT_SECONDS),
        )

    def _shown(self, text: object) -> str:
        """Make a server's words one short line without the key, which some servers repeat."""
        line = str(text).replace(self._key, "[key]") if len(self._key) > 3 else str(text)
        return "".join(filter(str.isprintable, " ".join(line.split())))[:300]

    def _unreachable(self, error: openai.APIConnectionError) -> str:
        return f"{self.address} does not answer ({self._shown(first_line(error.__cause__ or error))})"

    def connect(self) -> None:
        """Refuse a wrong address at once, by asking for its models. Not every server has such a list."""
        try:
            once = self.client.with_options(max_retries=0, timeout=_CONNECT_SECONDS)
            models = _at(once.models.with_raw_response.list().http_response.json(), "data")
            self._listed = [self._shown(_at(model, "id")) for model in models]
        except openai.APIConnectionError as error:
            raise UserError(f"{self._unreachable(error)}. Check --llm, and that the server runs.") from None
        except (openai.APIError, TypeError, ValueError):
            pass

    def _failure(self, error: openai.APIStatusError) -> Exception:
        """Return what to raise for an error that the client's own retries did not get past."""
        status, headers, body = error.status_code, error.response.headers, error.body
        cause = f"{status}: {self._shown(_at(body, 'message') or body or 'no reason given')}"
        if status == 401:  # its message may hold a part of the key
            wrong = f"refuses the key in ${KEY_VARIABLE}" if self._key else f"needs a key in ${KEY_VARIABLE}"
            return UserError(f"{self.address} {wrong} (401).")
        if status in (400, 413, 422):
            return Rejected(cause, status == 413 or bool(_OF_ONE_ROW.search(str(body))))
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            after = self._shown(headers.get("retry-after", ""))
            wait = after and f". It asks to wait (Retry-After: {after})"
            return OSError(f"{self.address} is busy or failing ({cause}){wait}")
        if status < 400:
            there = self._shown(headers.get("location", "").partition("?")[0])
            return UserError(f"{self.address} redirects to {there}, and text is sent only to --llm.")
        if status in (402, 403):
            return UserError(f"{self.address} denies ${KEY_VARIABLE} the use of {self.model} ({cause}).")
        listed = f" It lists {', '.join(self._listed[:10])}." if self._listed else ""
        return UserError(
            f"{self.address} has no chat model {self.model} ({cause}).{listed} Check --llm-model, and --llm, "
            "which for most servers ends in /v1."
        )

    def _post(self, request: Request) -> Any:
        """Return the server's JSON as it is, since the client's types promise more than servers keep."""
        schema = {"name": "label", "strict": True, "schema": request.schema}
        asked: dict[str, Any] = {"model": self.model, "messages": request.messages, "extra_body": self.fields}
        asked["response_format"] = {"type": "json_schema", "json_schema": schema}
        failure: Exception
        try:
            response = self.client.chat.completions.with_raw_response.create(**asked).http_response
        except openai.APIStatusError as error:
            failure = self._failure(error)
        except openai.APIConnectionError as error:
            failure = OSError(self._unreachable(error))
        else:
            with suppress(ValueError):
                return response.json()
            return response.text
        raise failure  # outside the handler, so that no traceback holds the request or its key

    def ask(self, request: Request) -> Answer:
        """Ask for one row. A fault of the whole run raises `UserError`, or `OSError` if it may pass."""
        completion = self._post(request)
        if not isinstance(_at(completion, "choices"), list):
            said = self._shown(_at(completion, "error", "message") or completion)
            raise UserError(f"{self.address} sent no chat completion, but: {said}. Check --llm.")
        served = self._shown(_at(completion, "model") or "") or None
        if served and self._listed == [served] and not _same_model(self.model, served):
            raise UserError(f"{self.address} serves only {served}, and not {self.model}. Check --llm-model.")
        choice, fields = _at(completion, "choices", 0), None
        fault: Fault | None = None
        if _at(choice, "message", "refusal") or _at(choice, "finish_reason") == "content_filter":
            fault = "refused"
        elif _at(choice, "finish_reason") == "length":
            fault = "cut_off"
        elif not (fields := request.parse(_at(choice, "message", "content"))):
            fault = "outside_schema"
        counts = (_at(completion, "usage", name) for name in ("prompt_tokens", "completion_tokens"))
        prompt, answer = (count if isinstance(count, int) else None for count in counts)
        return Answer(fields, fault, served, datetime.now(UTC).isoformat(timespec="seconds"), prompt, answer)
