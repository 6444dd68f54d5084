"""What holds in every markup, and how each is recognised."""

import re
from collections import Counter
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argray.corpus.text.markups import Markup, own_words, recognise
from argray.corpus.text.sentences import paragraph_spans

SHARED = [
    "\n",
    "\n",
    "\n\n",
    " ",
    "    ",
    "> ",
    ">",
    "\\>",
    "- ",
    "1. ",
    "[",
    "]",
    "<",
    ":",
    "*",
    "\r",
    "\xa0",
]
SHARED += ["\u2028", "\ud83d", "\x1c", "&#10;", "&amp;#x200B;", "\nOn 1 June 2024, Ann wrote:\n> "]
OWN = {
    "markdown": '&gt; ** _ ` ``` ~~~ ]( ) ](http://a.b) ![ ]: " # | \n-|-\n ^ \\ >! [quote] [/quote] -',
    "html": "<p> </p> <br> <blockquote> </blockquote> <pre> <table> <td> <ol> <li> <script> </script> "
    "<!-- --> <b </b> <cite> <select> <template> <svg> <textarea> <title> <frameset> &lt; "
    "[quote] [/quote] [img] [/img]",
    "bbcode": "[quote] [quote=a;1] [/quote] [b] [/b] [b [code] [/code] [img] [/img] [list=1] [*] [/list] [/ "
    "<br> <p>",
    "email": "\n--\n \n--\x20\n \nFrom: \nTo: \n-----Original\xa0Message-----\n \n>From wrote:\n>",
    "chat": "` ``` || ~~ __ _ >>>\n \\ <https://a.b| > <@U1> <#C1> # -#",
    "tweet": "&amp; &gt; @a",
    "plain": "` # | >> _ \\",
}


@pytest.mark.parametrize("markup", get_args(Markup))
@settings(derandomize=True, max_examples=200, deadline=None)
@given(data=st.data(), title=st.sampled_from(["", "Title"]))
def test_no_word_disappears_uncounted_and_offsets_hold(markup, data, title):
    marks = st.sampled_from(SHARED) | st.sampled_from(OWN[markup].split(" "))
    pieces = data.draw(st.lists(st.none() | marks, min_size=4, max_size=40))
    written = "".join(f"w{n}x" if piece is None else piece for n, piece in enumerate(pieces))
    noted = Counter()
    text, quotes = own_words(written, markup, title, noted)

    found = re.findall(r"w\d+x", " ".join([text, *(quote.text for quote in quotes)]))
    assert len(found) == len(set(found))
    runs_lost = [
        run for run in re.findall(r"(?:w\d+x)+", written) if set(re.findall(r"w\d+x", run)) - set(found)
    ]
    assert len(runs_lost) <= noted.total()
    spans = paragraph_spans(text)
    assert "\n\n".join(text[start:end] for start, end in spans) == text
    assert {quote.before for quote in quotes} <= {start for start, _ in spans} | {len(text)}
    assert text.encode().startswith(title.encode())


@pytest.mark.parametrize("markup", ["markdown", "plain", "email", "bbcode"])
@pytest.mark.parametrize(
    "text",
    [
        ">50% of people",
        ">>1",
        ">>1 is right",
        ">_<",
        ">=3 stops",
        "2*3*4",
        "<3",
        "[Edit]: sorry",
        "a[i] <b and c",
    ],
)
def test_what_only_looks_like_markup_stays(markup, text):
    assert own_words(text, markup) == (text, ())


@pytest.mark.parametrize("markup", ["markdown", "plain"])
@pytest.mark.parametrize("item", ["{indent}- level{n}\n", "> {indent}- level{n}\n", "- level{n} - "])
def test_a_list_of_any_depth_keeps_its_items(markup, item):
    text, quotes = own_words("".join(item.format(indent="  " * n, n=n) for n in range(60)), markup)
    assert len(re.findall(r"level\d+", text + "".join(quote.text for quote in quotes))) == 60


@pytest.mark.parametrize("markup", ["markdown", "plain", "email"])
@pytest.mark.parametrize(
    ("written", "breaks"),
    [
        ("our town spends a fortune\nfree buses would cost less than collecting the fares does\nso do it", 2),
        ("Not at all\nFree buses would cost more", 1),
        ("Well now,\nThat is wrong.", 1),
        ("बसें मुफ़्त होनी चाहिए\nक्या आप सहमत हैं?", 1),
        ("Free buses would cost\nless than the fares do.", 0),
        ("The town spends a fortune on its ticket machines, which come from\nLeeds and break every week.", 0),
        ("it costs more than the\nfares bring in", 0),
    ],
)
def test_a_line_break_stays_unless_it_wraps_a_sentence(markup, written, breaks):
    text, _ = own_words(written, markup)
    assert (text.split(), text.count("\n")) == (written.split(), breaks)


@pytest.mark.parametrize(
    ("markup", "texts"),
    [
        ("plain", []),
        (
            "plain",
            [">50% of people", "2*3*4", "[Edit]: sorry", "<3 a[i]", "> Low.\nNo.", "<script>x</script>"],
        ),
        ("plain", ["Fine."] * 300 + ["Use <br> there", "**No**"]),
        ("markdown", ["**No.**", "See [this](https://a.b).", "Write `<p>` or `[b]a[/b]`."]),
        ("markdown", ["Fine.", "&gt; Low.\n\nNo."]),
        ("markdown", ["Fine.", "It is *not* so."]),
        ("markdown", ['[quote="ann, post:1, topic:4"]\nLow.\n[/quote]\nNo.']),
        ("html", ["It isn&#x27;t.", "It can&#x27;t.", "One<p>Two"]),
        ("html", ["<blockquote>Low.</blockquote>No.", "Fine."]),
        ("bbcode", ["[QUOTE=ann;1]Low.[/QUOTE]No.", "Fine.", "It is *not* so."]),
        ("email", ["On Sat, 1 Jun 2024, Ann X wrote:\r\n> Low.\r\nIt is *not*.", "Fine."]),
        ("email", ["No.\n\n-- \nBo", "Fine."]),
    ],
)
def test_a_files_markup_is_recognised(markup, texts):
    assert recognise(texts) == markup


@pytest.mark.parametrize(
    ("markup", "pasted"),
    [
        ("markdown", "Town|Fare\n-|-\nLeeds|2\nYork|3"),
        ("markdown", "```\nfare = 2\n\n- toll\n```"),
        ("markdown", "- https://a.example/1\n" * 6),
        ("html", "<table><tr><td>Leeds<td>2<tr><td>York<td>3</table>"),
        ("html", "<pre>fare = 2\n\n- toll</pre>"),
        ("bbcode", "[table][tr][td]Leeds[/td][/tr]\n[tr][td]York[/td][/tr][/table]"),
        ("plain", "1. https://a.example/1\n2. www.a.example/2\n\nhttps://a.example/3"),
        ("chat", "```fare = 2\n\ntoll = 3```"),
    ],
)
def test_a_table_a_block_of_code_or_a_list_of_addresses_is_one_paragraph(markup, pasted):
    assert len(paragraph_spans(own_words(f"See:\n\n{pasted}\n\nSo no.", markup)[0])) == 3


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (
            "*No*, __not__ ~~so~~ ||at all||, `a*b*c` 2*3*4 snake_case_name",
            "No, not so at all, a*b*c 2*3*4 snake_case_name",
        ),
        (
            "<!here> <#C1|buses> <https://a.b/_x_> [see](https://a.b) &lt;@U1&gt;",
            "@here #buses https://a.b/_x_ see <@U1>",
        ),
        ("No.\n>>> One\n\ntwo", "No."),
    ],
)
def test_the_markup_of_chats(written, text):
    assert own_words(written, "chat")[0] == text
