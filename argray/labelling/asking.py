"""Asking for many rows at once, and stopping when asking on would be a waste."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from argray.audit.exchange import LinkToLabel
from argray.errors import UserError
from argray.labelling.answers import AnswerStore
from argray.labelling.endpoint import Endpoint, Rejected
from argray.labelling.prompt import Prompt

_MOST_IN_VAIN = 50
"""After this many answers of which none can be used, the run stops."""


class Asking:
    """One run's requests. `on_row` is called after each."""

    def __init__(
        self, endpoint: Endpoint, prompt: Prompt, store: AnswerStore, on_row: Callable[[], object]
    ) -> None:
        self.endpoint, self.prompt, self.store, self.on_row = endpoint, prompt, store, on_row
        self.rejections = Counter[str]()
        """How many requests the server would not take, by its reason. They are not stored."""
        self._usable = sum(not answer.fault for answer in store.answers.values())
        self._outcomes, self._unexplained = Counter[str](), 0
        self._lock, self._stop = threading.Lock(), threading.Event()

    def _reject(self, rejected: Rejected) -> None:
        """Count a rejection, and stop if the server takes too few requests for the rows to be at fault."""
        self.rejections[str(rejected)] += 1
        self._unexplained += not rejected.of_one_row
        if self._unexplained > len(self.store.answers):
            raise UserError(
                f"{self.endpoint.address} rejects the request ({rejected}). Check --llm-model, which must "
                "take a JSON schema. To leave a field out, give --llm-option NAME=null."
            )

    def _ask(self, link: LinkToLabel) -> None:
        request = self.prompt.request(link)
        try:
            self.store.add(request.key, answer := self.endpoint.ask(request))
        except Rejected as rejected:
            with self._lock:
                self._reject(rejected)
                self.on_row()
            return
        with self._lock:
            self.on_row()
            self._usable += not answer.fault
            self._outcomes[answer.fault or "usable"] += 1
            if not self._usable and self._outcomes.total() >= _MOST_IN_VAIN:
                commonest = self._outcomes.most_common(1)[0][0].replace("_", " ")
                raise UserError(
                    f"none of {_MOST_IN_VAIN} answers of {self.endpoint.model} can be used (mostly "
                    f"{commonest}). The server must keep to a JSON schema, and a model that reasons may need "
                    "--llm-option max_completion_tokens=8000 with --retry-blank."
                )

    def run(self, links: Sequence[LinkToLabel], concurrency: int) -> None:
        """Ask for each link. After a fault or Ctrl-C, the answers under way are still awaited and stored."""
        waiting = iter(links)
        for first in waiting:  # one at a time until an answer has shown that the settings work
            self._ask(first)
            if self._outcomes:
                break

        def work() -> None:
            try:
                while not self._stop.is_set() and (link := next(waiting, None)):
                    self._ask(link)
            except BaseException:
                self._stop.set()
                raise

        with ThreadPoolExecutor(concurrency) as pool:
            try:
                wait(workers := [pool.submit(work) for _ in range(concurrency)])
            finally:
                self._stop.set()
        for worker in workers:
            worker.result()
