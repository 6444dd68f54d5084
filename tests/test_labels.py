import pandas as pd
import pytest

from argray.corpus.messages import Message
from argray.corpus.text.sentences import all_sentence_spans, paragraph_spans
from recipes.labels.forums import is_for_training
from recipes.labels.join import all_labels, joined
from recipes.labels.sheets import ParentWithReplies, read_answers, write_sheets

LABELS = all_labels()


def test_no_label_is_from_a_reserved_thread(real_data):
    sets = [path for path in real_data.glob("*/*.jsonl.gz") if "train" not in path.name]
    frames = (pd.read_json(path, lines=True, dtype=False) for path in sets)
    reserved = {thread for frame in frames for thread in frame.get("thread", ())}
    assert len(reserved) > 1000
    assert not reserved & {each["thread"] for each in LABELS}
    assert all(each["forum"] in ("cmv", "politics") or is_for_training(each["thread"]) for each in LABELS)


def test_the_labels_still_fit_the_cleaned_texts(real_data):
    rows = list(joined(LABELS, "cmv", real_data / "cmv" / "train"))
    assert len(rows) == 1969 + 3335
    assert all(tuple(row["reply_span"]) in paragraph_spans(row["comment"]) for row in rows)
    are_sentences = [
        tuple(span) in all_sentence_spans(row["parent"])
        for row in rows
        for span in (row["main_span"], *row["target_spans"])
    ]
    assert sum(are_sentences) > 0.99 * len(are_sentences)


def test_a_sheets_answers_become_offsets(tmp_path):
    parent = Message("p", "t", None, "post", None, None, "", "Trams are cheap. Buses are slow.")
    reply = Message("c", "t", "p", "comment", None, None, "", "Not ours.\n\nThanks!")
    write_sheets([ParentWithReplies("cmv", parent, [reply])], tmp_path)
    assert "[2] Buses are slow.\n- reply\n1a| Not ours." in (tmp_path / "000.txt").read_text()
    (answers := tmp_path / "000.answers").write_text("1 main 1\n1a 2 d\n1b none n\n")
    (label,) = read_answers(answers)
    assert label["paragraphs"] == [
        [[0, 9], "sentence", [[17, 32]], "disagree"],
        [[11, 18], "none", [], "neutral"],
    ]
    answers.write_text("1 main 1\n1a 3 d\n1b none n\n")
    with pytest.raises(ValueError, match="the answer for 1a"):
        list(read_answers(answers))
