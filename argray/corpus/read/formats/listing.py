"""What Reddit's API returns for a thread: listings of things, with the replies nested."""

from collections.abc import Iterator, Sequence
from typing import Any

from argray.corpus.read.formats.base import Item
from argray.corpus.read.formats.pushshift import Pushshift


def is_thing(item: Item) -> bool:
    return item.get("kind") in ("Listing", "t1", "t3") and isinstance(item.get("data"), dict)


class Listing(Pushshift):
    name = "Reddit API listing"

    def fits(self) -> bool:
        return any(map(is_thing, self.glance.items))

    def study(self, sample: Sequence[Item]) -> None:
        pass

    def unpack(self, item: Item) -> Iterator[Item | None]:
        things: list[Any] = [item]
        while things:
            thing = things.pop()
            if not isinstance(thing, dict) or not isinstance(data := thing.get("data"), dict):
                yield {}
            elif thing.get("kind") == "Listing":
                things += data["children"] if isinstance(data.get("children"), list) else []
            elif thing.get("kind") == "more":
                yield None
            else:
                yield data
                if data.get("replies"):
                    things.append(data["replies"])
