"""What the models that `argray.load` returns share: they can be sent to another process."""

import functools
from typing import Any, Generic, Protocol, TypeVar

from argray.errors import UserError, plain_errors

Opened = TypeVar("Opened")


class StoredModel(Protocol):
    def hashes(self) -> dict[str, str]: ...

    def open(self, runtime: Any) -> Any: ...


class LoadedModel(Generic[Opened]):
    """A pickle holds where the model is, and no weights. The copy opens them when it is first called.

    It cannot do so sooner: a `multiprocessing.Pool` waits for ever on a task that fails to unpickle.
    """

    def __init__(self, stored: StoredModel, runtime: object, hashes: tuple[str, ...] = ()) -> None:
        self._stored, self._runtime = stored, runtime
        self._hashes = hashes or tuple(stored.hashes().values())

    @functools.cached_property
    def _opened(self) -> Opened:
        """Open the model's weights, and refuse if its files have changed since it was loaded."""
        with plain_errors():
            try:
                hashes = tuple(self._stored.hashes().values())
            except UserError as error:
                raise UserError(f"the model's files have changed since it was loaded: {error}") from None
            if hashes != self._hashes:
                raise UserError("the model's files have changed since it was pickled: load it again")
            return self._stored.open(self._runtime)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (type(self), self._stored, self._runtime, self._hashes)


@functools.lru_cache(maxsize=2)
def _unpickled(kind: type[LoadedModel[Any]], *arguments: Any) -> LoadedModel[Any]:
    """Rebuild a pickled model, only once in each process however often it is sent."""
    return kind(*arguments)
