import pandas as pd

from argray.corpus.text.sentences import all_sentence_spans, paragraph_spans
from labels.forums import is_for_training
from labels.join import joined, read_labels

LABELS = read_labels()


def test_no_label_is_from_a_reserved_thread(real_data):
    sets = [path for path in real_data.glob("*/*.jsonl.gz") if "train" not in path.name]
    frames = (pd.read_json(path, lines=True, dtype=False) for path in sets if path.parent.name != "stance")
    reserved = {thread for frame in frames for thread in frame.thread}
    assert len(reserved) > 1000
    assert not reserved & {each["thread"] for each in LABELS}
    assert all(each["forum"] == "cmv" or is_for_training(each["thread"]) for each in LABELS)


def test_the_labels_still_fit_the_cleaned_texts(real_data):
    rows = list(joined(LABELS, "cmv", real_data / "cmv" / "train"))
    assert len(rows) == 1969
    assert all(tuple(row["reply_span"]) in paragraph_spans(row["comment"]) for row in rows)
    are_sentences = [
        tuple(span) in all_sentence_spans(row["parent"])
        for row in rows
        for span in (row["main_span"], *row["target_spans"])
    ]
    assert sum(are_sentences) > 0.99 * len(are_sentences)
