from datetime import UTC, datetime

import pyarrow as pa
import pytest
from upath import UPath

from argray.corpus.messages import Message, to_table
from argray.storage import write_table

MARKUP = "</script><script>document.title='run'</script><img src=x onerror=alert(1)> {{7*7}} $x^$ <!--"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


def _message(id, parent, text, thread="t3_a"):
    title = "" if parent else text.split("\n")[0]
    kind = "comment" if parent else "post"
    return Message(id, thread, parent, kind, f"by-{id}", datetime(2020, 1, 2, tzinfo=UTC), title, text)


def _link(comment, parent, reply, sentence, source):
    start, parent_start = comment.text.index(reply), parent.text.index(sentence)
    return {
        "thread_id": comment.thread_id,
        "comment_id": comment.id,
        "parent_id": parent.id,
        "reply_start": start,
        "reply_end": start + len(reply),
        "reply": reply,
        "parent_start": parent_start,
        "parent_end": parent_start + len(sentence),
        "quotation": sentence,
        "probability": 1.0 if source == "quote" else 0.4,
        "source": source,
    }


@pytest.fixture
def scored(tmp_path):
    """A folder as `score` leaves it, and its summary. The second round answers the first."""
    post = _message(
        "t3_a", None, "Cars 🚗🚗 should go\n\nStreets 🌳 get quiet. =Shops gain trade. Air clears."
    )
    first = _message("t1_b", "t3_a", f"Mine 😀 lost trade.\n\nSo did others.\n\n{MARKUP}")
    late = _message("t1_c", "t3_a", "Trade rose in Ghent.\n\nNice weather.")
    other = _message("t3_z", None, "Homework is useless\n\nNobody answered this.", "t3_z")
    shops, air = "=Shops gain trade.", "Air clears."
    early_links = [
        _link(first, post, "Mine 😀 lost trade.", shops, "quote"),
        _link(first, post, "So did others.", shops, "model"),
        _link(first, post, MARKUP, air, "model"),
    ]
    late_links = [
        _link(late, post, "Trade rose in Ghent.", shops, "model"),
        _link(late, post, "Nice weather.", air, "none"),
    ]
    out = UPath(tmp_path / "score")
    shards = {
        "r000-00000": ([post, first], pa.Table.from_pylist(early_links)),
        "r000-00001": ([other], pa.Table.from_pylist(early_links).slice(0, 0)),
        "r001-00000": ([late], pa.Table.from_pylist(late_links)),
    }
    for name, (messages, links) in shards.items():
        write_table(out / "messages" / f"{name}.parquet", to_table(messages))
        write_table(out / "links" / f"{name}.parquet", links)
    argument = {
        "thread_id": "t3_a",
        "message_id": "t1_b",
        "topic": "",
        "conclusion": MARKUP,
        "premise": "So.",
    }
    arguments = pa.Table.from_pylist([argument | {"validity": 0.25, "novelty": 0.75}])
    write_table(out / "arguments" / "r000-00000.parquet", arguments)
    return out, {
        "read": 6,
        "kept": 4,
        "dropped": {"deleted": 2},
        "noted": {"missing_parent": 0},
        "links": {"quote": 1, "model": 3, "none": 1},
        "comments_per_second": 12.5,
        "config": {"inputs": [MARKUP]},
        "hashes": {"embedder": "0123"},
        "timings": {"ingest": 0.5},
    }
