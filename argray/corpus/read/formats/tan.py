"""The ChangeMyView corpus of Tan et al. (WWW 2016): a post to a line, with its comments in a flat list."""

from collections.abc import Iterator

from argray.corpus.read.formats.base import Item
from argray.corpus.read.formats.pushshift import Pushshift


class Tan(Pushshift):
    name = "Tan et al. corpus"

    def recognises(self, item: Item) -> bool:
        return item.keys() >= {"id", "title", "selftext"} and isinstance(item.get("comments"), list)

    def layouts(self) -> list[tuple[list[str], list[str]]]:
        return []

    def unpack(self, item: Item) -> Iterator[Item | None]:
        yield item
        inherited = {"link_id": item.get("id"), "subreddit": item.get("subreddit")}
        for comment in item["comments"] if isinstance(item.get("comments"), list) else []:
            if not isinstance(comment, dict):
                yield {}
            elif "body" not in comment and ("children" in comment or "count" in comment):
                yield None
            else:
                yield inherited | comment
