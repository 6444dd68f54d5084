from collections import Counter

import pytest

from argray.corpus.messages import Quote
from argray.corpus.text.markups import own_words


@pytest.mark.parametrize(
    ("line", "of", "author"),
    [
        ("On Sat, 1 Jun 2024, Ann X wrote:", None, "Ann X"),
        ("On Sat, Jun 1, 2024 at 12:00 PM, Ann X <\nann@x.org> wrote:\n", None, "Ann X"),
        ("On Sat, Jun 1, 2024 at 12:00 PM Ann X <ann@x.org>\nwrote:\n", None, "Ann X"),
        ("Am 01.06.24 um 12:00 schrieb Ann X:", None, "Ann X"),
        ("Ann X <ann@x.org> writes:\n", None, "Ann X"),
        ("Ann X wrote:", None, "Ann X"),
        ("In article <a1@x.org>,\nann@x.org (Ann X) wrote:", "<a1@x.org>", None),
    ],
)
def test_the_attribution_goes_and_names_the_quote(line, of, author):
    mail = f"Hi all\n{line}\n> Free buses would cost\n> less.\nNo.\n"
    assert own_words(mail, "email") == (
        "Hi all\n\nNo.",
        (Quote("Free buses would cost less.", 8, of, author),),
    )


@pytest.mark.parametrize(
    "line", ["She wrote:", "On the subject of fares, the mayor wrote:", "The report says:"]
)
def test_the_writers_own_introduction_stays(line):
    assert own_words(f"{line}\n> Low.\nNo.", "email")[0] == f"{line}\n\nNo."


def test_answers_between_quotes_with_a_signature_and_a_lists_footer():
    noted = Counter()
    mail = (
        "Ann X wrote:\n> Cy Z wrote:\n>> Old.\n> Fares fell by\n>5% in May.\nNo.\n\n>From now on, walk.\n\n"
        f"> Last.\n\nYes.\n\n-- \nBo Young\n{'_' * 40}\nTown mailing list\n"
    )
    text, quotes = own_words(mail, "email", noted=noted)
    assert text == "No.\n\nFrom now on, walk.\n\nYes."
    assert quotes == (
        Quote("Old.\n\nFares fell by 5% in May.", 0, None, "Ann X"),
        Quote("Last.", 25, None, "Ann X"),
    )
    assert noted == {"attribution_words": 6, "signature_words": 5}


@pytest.mark.parametrize(
    "below",
    [
        "-- \nBo\n\nOn 1 June 2024, Ann X wrote:\n\n> Low.",
        "Sent from my iPhone\n\nOn 1 June 2024, Ann X wrote:\n> Low.",
        "-----Original Message-----\nFrom: Ann X <ann@x.org>\nSent: Saturday\nSubject: Fares\n\nLow.",
        f"{'_' * 32}\nVon: Ann X\nGesendet: Samstag\n\nLow.",
    ],
)
def test_a_reply_above_the_whole_earlier_message(below):
    assert own_words(f"No.\n\n{below}", "email") == ("No.", (Quote("Low.", 3, None, "Ann X"),))


def test_dashes_that_only_divide_a_long_mail_are_no_signature():
    assert own_words("One.\n--\n" + "More.\n" * 20, "email")[0].count("More.") == 20
