"""What to say when a run loses most of its rows, or can link almost none."""

from collections import Counter
from collections.abc import Iterable

from argray.corpus.settings import ReadSettings
from argray.corpus.tally import Tally
from argray.errors import UserError

_ASKED_FOR = ("other_subreddit", "outside_dates", "not_sampled")
_NO_LOSS = ("service", "repost", "other_kind", "duplicate")
_SURELY_READ_RIGHT = (
    "Reddit dump",
    "Reddit API listing",
    "Tan et al. corpus",
    "BDFR archive",
    "argray messages",
)
_BY_CHANCE = 10
"""So many rows may be dropped, or lack their parent, in a small file that was read right."""
_FEW_LINKED = 0.25
_LOSSES = {
    "empty": "have no words of their own. Check --text-column and --markup",
    "duplicate": "repeat an id of their thread. Check that no file is given twice, and check --id-column",
    "bot": "are by the authors in --bots. Give --bots '' to keep them",
    "no_date": "have no time for --since and --until. Name the times with --created-column",
    "too_long": "are too long. Check that --text-column names one message, not a whole page",
    "malformed": "are no messages. The other warnings say where",
    "not_json": "are not JSON. The other warnings say where",
    "other_kind": "are not posts or replies. Export those",
    "service": "are notices of joins, pins and the like. Export the channels where people write",
    "repost": "only share another message. Export the replies",
    "whisper": "are whispers, which only the staff can read. Export the public posts",
}
_GONE = "were gone when the forum was saved. Try an archive that was made sooner after they were written"


def _missing_posts(tally: Tally) -> list[str]:
    """Return a warning if Discourse topics list posts that no input holds."""
    if not (count := tally.noted["missing_posts"]):
        return []
    return [
        f"{count:,} posts that the topics list are in no input. Discourse gives 20 at a time: add the other "
        "pages, or save each topic with ?print=true."
    ]


def losses(tally: Tally) -> list[str]:
    """Return warnings that say why most rows were dropped, or that listed posts are missing."""
    lost = {reason: count for reason, count in tally.dropped.items() if reason not in _ASKED_FOR}
    if (count := sum(lost.values())) <= tally.kept:
        return _missing_posts(tally)
    reason = max(lost, key=lost.__getitem__)
    why = f"{lost[reason]:,} {_LOSSES.get(reason, _GONE)}"
    return [f"most rows were dropped ({count:,} of {count + tally.kept:,}): {why}.", *_missing_posts(tally)]


def check_tree(tally: Tally, linked: int, settings: ReadSettings, formats: Iterable[str]) -> None:
    """Stop a run that loses most rows or most parents, unless the user has said that it should.

    `formats` are those of the inputs. Reddit's come in parts, and their fields leave no room for a mistake.
    """
    if settings.as_is or all(name in _SURELY_READ_RIGHT for name in formats):
        return
    lost = {reason: count for reason, count in tally.dropped.items() if reason not in _ASKED_FOR + _NO_LOSS}
    orphans = tally.noted["missing_parents"] + tally.noted["cyclic_parents"]
    if sum(lost.values()) > max(tally.kept, _BY_CHANCE):
        why = losses(Tally(kept=tally.kept, dropped=Counter(lost)))[0]
    elif orphans > max(linked, _BY_CHANCE) and not settings.since:
        why = _why_few_links(tally, linked)
    else:
        return
    raise UserError(f"{why} To read the inputs as they are, give --as-is.")


def few_links(tally: Tally, linked: int) -> list[str]:
    """Warn if few messages can be linked. `linked` counts the replies whose parent is there."""
    is_enough = linked >= _FEW_LINKED * tally.kept and linked >= tally.noted["missing_parents"]
    return [] if is_enough else [_why_few_links(tally, linked)]


def _why_few_links(tally: Tally, linked: int) -> str:
    missing, cyclic = tally.noted["missing_parents"], tally.noted["cyclic_parents"]
    if cyclic > missing:
        why = f"{cyclic:,} are their own parents or ancestors. Check --id-column and --parent-column."
    elif missing > linked:
        why = (
            f"{missing:,} replies have a parent that is not among the messages. Add the files that hold the "
            "posts and the earlier comments, widen --since, or check that --parent-column holds values of "
            "--id-column."
        )
    else:
        why = (
            "too few are replies. Add the files that hold the replies, or name the parents with "
            "--parent-column, or the threads of a flat forum with --thread-column."
        )
    few = f"only {linked:,} of {tally.kept:,} messages can be linked" if linked else "nothing can be linked"
    return f"{few}: {why}"
