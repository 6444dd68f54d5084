from collections import Counter

import pytest

from argray.corpus.messages import Quote
from argray.corpus.text.markups import own_words
from argray.corpus.text.markups.letter import Context, name_words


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
    mail = f"See here\n{line}\n> Free buses would cost\n> less.\nNo.\n"
    assert own_words(mail, "email") == (
        "See here\n\nNo.",
        (Quote("Free buses would cost less.", 10, of, author),),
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


BO = name_words(["Bo Young", "by7@x.org"])
THREAD = Context(BO, BO | name_words(["Ann Lee", "Iñaki Ruiz", "王小明"]), "Free buses")
OWN, QUOTED = "That is not what the figures show.", "Free buses would cost less."


def read(mail):
    text, quotes = own_words(mail, "email", context=THREAD)
    return text, [quote.text for quote in quotes]


@pytest.mark.parametrize(
    "line",
    [
        "W dniu 4.03.2024 o 11:00, Cy Z pisze:",
        "Στις Δευ 4 Μαρ 2024 στις 11:00 π.μ., ο/η Cy Z <\ncy@x.org> έγραψε:",
        "Cy Z <cy@x.org> 于2024年3月4日周一 11:00写道：",
        "2024年3月4日(月) 11:00 Cy Z <cy@x.org>:",
        "Cy Z <cy at x.org> ezt írta (időpont: 2024. márc. 4.,\nH, 11:00):",
        "4 Mar 2024 Pzt 11:00 tarihinde Ann Lee şunu yazdı:",
        "Ann Lee rašė:",
        "-----Original Message-----\nFrom: Cy Z <cy@x.org>",
        "* Cy Z <cy@x.org> [2024-03-04 11:00]:",
        "Yesterday at 11:00, Cy Z wrote:",
        "On Mon, Mar 4, 2024 at 11:00 AM, Cy Z <cy at x.org\n> wrote:",
        "On Mon, 4 Mar 2024, Cy Z wrote:\n[...]",
        "> On 4 Mar 2024, at 11:00, Cy Z <cy@x.org> wrote:\n>",
        '>>>>> "CZ" == Cy Z <cy@x.org>\n>>>>>     on Mon, 4 Mar 2024 11:00:00 +0100 writes:\n',
        "-----Original Message-----\nFrom: Ann Lee\nSent: Monday\n",
    ],
)
def test_an_attribution_is_known_by_its_shape(line):
    assert read(f"{line}\n> {QUOTED}\n\n{OWN}") == (OWN, [QUOTED])


@pytest.mark.parametrize(
    "copy",
    [
        "Lähettäjä: Ann Lee\nLähetetty: 4. maaliskuuta 2024 11.00\nAihe: VS: Free buses\n\n{}",
        "发件人：Cy <cy@x.org>\n发送时间：2024年3月4日 11:00\n收件人：town@x.org\n主题：Trams\n{}",
        "  *Od:* Cy Z <cy@x.org>\n\n  *Wysłano:* 4 marca 2024 11:00\n\n  *Do:* town@x.org\n\n  {}",
        "From: Cy Z <cy@x.org>\nTo: Di <di@x.org>;\nEd <ed@x.org>\nDate: 2024-03-04\n\nHi,\n{}\n\nBest,\nCy",
        'On 3/4/24, 11:00 AM, "Cy Z" <cy@x.org> wrote:\n\n    {}',
        "Cy Z <cy@x.org> wrote on 04/03/2024 11:00:00:\n\n{}",
    ],
)
def test_a_copy_with_no_quote_marks_is_a_quote(copy):
    assert read(f"{OWN}\n\n{copy.format(QUOTED)}") == (OWN, [QUOTED])


@pytest.mark.parametrize("mark", ["| ", "AL> ", "    Ann> ", "al> ", " > ", "| > ", "    AL> >> "])
def test_other_quote_marks(mark):
    assert read(f"{mark}Free buses\n{mark}would cost less.\n{OWN}") == (OWN, [QUOTED])


@pytest.mark.parametrize(
    "mail",
    [
        *(
            f"{line}\n\n{{}}"
            for line in ("Ann,", "Ann", "Dzień dobry,", "Hei kaikki!", "All,", "I?aki:", "王小明，")
        ),
        *(
            f"{{}}\n\n{lines}"
            for lines in (
                "Bo",
                "-b",
                "BY",
                "Robert",
                "Pozdrawiam\nBo",
                "Ystävällisin terveisin,\n\nCyrille",
                "Thanks, Bo.",
                "Bo Young, PhD\nTown Hall\n\nTel. 555 0100\n\nDit is alleen voor de ontvanger bestemd.",
                "----------\nTown Hall | www.example.org",
                "web: www.example.org   Bo Young\nphone: 555-0100   Town Hall\nfax: 555-0101",
                "Thanks in advance",
                "Bo Young MD ** Town Hall",
                f"{'_' * 50}\nFind a job and post your resume.\nhttp://x.org",
                "This is a multi-part message in MIME format.",
                "Von meinem iPhone gesendet",
                "\t[[alternative HTML version deleted]]",
                "Ein Dateianhang wurde abgetrennt...\nURL: <http://x.org/pipermail/town/attachments/1/a.html>",
                "-----BEGIN PGP SIGNATURE-----\n\niQEz\n-----END PGP SIGNATURE-----",
            )
        ),
    ],
)
def test_greetings_signatures_and_notices_are_cut_also_inside_a_quote(mail):
    assert read(mail.format(OWN)) == (OWN, [])
    quoted = "".join(f"> {line}\n" for line in mail.format(QUOTED).split("\n"))
    assert read(f"{quoted}\n{OWN}") == (OWN, [QUOTED])


@pytest.mark.parametrize(
    "text",
    [
        "Thanks!",
        f"Yes,\n\n{OWN}",
        f"Ann is right.\n\n{OWN}",
        f"{OWN}\n\nNo.",
        f"{OWN}\n\nAgreed",
        f"{OWN}\n\nThanks for the figures.",
        f"{OWN}\n\nBest to wait.",
        "The one that I use is:\n\nDebian",
        f"{OWN}\n\n----------\n\nThe second point is that they are all at https://x.org/figures",
        f"Organiser: Ann Lee\nWhen: 4 March 2024, 11:00\nWhere: Town Hall\n\n{OWN}",
        f"| fare | riders |\n\nR> fares\n\nmysql> select 1;\n\n{OWN}",
    ],
)
def test_the_writers_own_words_stay(text):
    assert read(text) == (text, [])


@pytest.mark.parametrize(
    "line", ["I disagree with Ann Lee:", "In 2019 Ann made this point:", "At 10:30 the mayor said:"]
)
def test_a_sentence_with_a_name_or_a_date_is_no_attribution(line):
    assert read(f"{line}\n> {QUOTED}\n\n{OWN}")[0] == f"{line}\n\n{OWN}"


@pytest.mark.parametrize(
    "below", ["PS: Trams too.", "fares <- read(file)", "And I forgot to say that it is late."]
)
def test_text_below_a_sign_off_stays(below):
    assert read(f"{OWN}\n\nCheers,\nBo\n\n{below}") == (f"{OWN}\n\n{below}", [])
