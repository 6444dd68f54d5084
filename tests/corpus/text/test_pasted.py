import pytest

from argray.corpus.messages import Message
from argray.corpus.text.markups import own_words
from argray.corpus.text.pasted import without_pasted

FIRST = "Our town spends a fortune on ticket machines."
SECOND = "Free buses wouldn’t cost more than collecting the fares does, and drivers would be glad."
CHINESE = "免费公交比收车费更省钱。"


def message(markdown):
    return Message("m", "t", None, "comment", None, None, "", *own_words(markdown, "markdown"))


PARENT = message(
    f"{FIRST} {SECOND}\n\nAsk any one of the drivers."
    " I doubt that the mayor has ever taken a bus to work.\n\n> Fares pay for a third of every big network."
    f"\n\nSee https://buses.example/a/long/way/to/the/report. {CHINESE}"
)


@pytest.mark.parametrize(
    ("written", "text", "quotes"),
    [
        (f"{FIRST}\n\nNo.", "No.", [(FIRST, 0)]),
        (f'"{FIRST}" No. It does not.', "No. It does not.", [(f'"{FIRST}"', 0)]),
        (f"Hm. {FIRST} {SECOND} No.", "Hm.\n\nNo.", [(f"{FIRST} {SECOND}", 5)]),
        (SECOND.replace("’", "'") + "\nno", "no", [(SECOND.replace("’", "'"), 0)]),
        (
            f"> {SECOND}\n\nAsk any one of the drivers.\n\nNo.",
            "No.",
            [(f"{SECOND}\n\nAsk any one of the drivers.", 0)],
        ),
        (f"> {FIRST}\n{SECOND}\n\nNo.", "No.", [(f"{FIRST}\n\n{SECOND}", 0)]),
        (f"{FIRST}\n\nNo.\n\n> Other.\n\nYes.", "No.\n\nYes.", [(FIRST, 0), ("Other.", 5)]),
        (f"Q1: {FIRST}\nA1: No.", "A1: No.", [(f"Q1:\n{FIRST}", 0)]),
        (f"2. {FIRST} No.", "No.", [(f"2.\n{FIRST}", 0)]),
        (f"No.\n\n{FIRST}", "No.", [(FIRST, 3)]),
        (
            "Fares pay for a third of every big network.\n\nNo.",
            "No.",
            [("Fares pay for a third of every big network.", 0)],
        ),
        (f"{CHINESE}只有小城市才是这样。", "只有小城市才是这样。", [(CHINESE, 0)]),
    ],
)
def test_pasted_words_become_a_quote(written, text, quotes):
    found = without_pasted(message(written), PARENT)
    assert (found.text, [quote[:2] for quote in found.quotes]) == (text, quotes)
    assert without_pasted(found, PARENT) == found


@pytest.mark.parametrize(
    "written",
    [
        FIRST,
        f"You may laugh. {FIRST}",
        f"I agree: {FIRST}\n\nSad.",
        f"You say that {FIRST}\n\nNo.",
        "Ask any one of the drivers.\n\nI did.",
        "The mayor has ever taken a bus to work. I saw it.",
        "https://buses.example/a/long/way/to/the/report\n\nI read it.",
    ],
)
def test_an_echo_a_few_words_or_a_whole_comment_stay_the_writers(written):
    assert without_pasted(message(written), PARENT) == message(written)
