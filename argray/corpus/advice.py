"""What to say when a run loses most of its rows, or can link almost none."""

from argray.corpus.tally import Tally

_ASKED_FOR = ("other_subreddit", "outside_dates", "not_sampled")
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
    "whisper": "are whispers, which only the staff can read. Export the public posts",
}
_GONE = "were gone when the forum was saved. Try an archive that was made sooner after they were written"


def _missing_posts(tally: Tally) -> list[str]:
    if not (count := tally.noted["missing_posts"]):
        return []
    return [
        f"{count:,} posts that the topics list are in no input. Discourse gives 20 at a time: add the other "
        "pages, or save each topic with ?print=true."
    ]


def losses(tally: Tally) -> list[str]:
    lost = {reason: count for reason, count in tally.dropped.items() if reason not in _ASKED_FOR}
    if (count := sum(lost.values())) <= tally.kept:
        return _missing_posts(tally)
    reason = max(lost, key=lost.__getitem__)
    why = f"{lost[reason]:,} {_LOSSES.get(reason, _GONE)}"
    return [f"most rows were dropped ({count:,} of {count + tally.kept:,}): {why}.", *_missing_posts(tally)]


def few_links(tally: Tally, linked: int) -> list[str]:
    """`linked` counts the replies whose parent is there."""
    missing, cyclic = tally.noted["missing_parents"], tally.noted["cyclic_parents"]
    if linked >= _FEW_LINKED * tally.kept and linked >= missing:
        return []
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
    return [f"{few}: {why}"]
