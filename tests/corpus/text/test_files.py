"""A forum's file in each markup gives the same words and the same quote."""

import pytest

from argray.corpus.text.sentences import all_sentence_spans
from argray.tasks.pairs.data.mining import quoted_passages
from tests.corpus.forum import Read, write_csv, write_lines

QUOTED = "Free buses would cost less than collecting the fares does."
POST = f"Our town spends a fortune on ticket machines. {QUOTED} Drivers would be glad."
ANSWER = "That isn't true in big towns."
WRAPPED = QUOTED.replace(" less", "\n> less")


def table(*texts):
    return [
        {"id": str(n), "parent_id": "1" if n > 1 else None, "text": text} for n, text in enumerate(texts, 1)
    ]


@pytest.mark.parametrize("write", [write_csv, write_lines])
@pytest.mark.parametrize(
    "reply",
    [
        f"> {QUOTED}\n{ANSWER}",
        f"\\&gt; {QUOTED}\n\nThat *isn't* true in big towns.",
        f'[quote="ann, post:1, topic:40"]\n{QUOTED}\n[/quote]\n\nThat **isn\'t** true in big towns.',
        f"[quote='ann' pid='1']\r\n{QUOTED}\r\n[/quote]\r\nThat [b]isn't[/b] true in big towns.",
        f"<blockquote><p>{QUOTED}</p></blockquote>\n<p>{ANSWER}</p>",
        f"&gt; {QUOTED}<p>That <i>isn&#x27;t</i> true in big towns.",
        f"On Sat, 1 Jun 2024, Ann X wrote:\n> {WRAPPED}\n{ANSWER}\n\n-- \nBo",
        f"{QUOTED}\n\n{ANSWER}",
        f"[quote author=ann link=msg=1]<br />{QUOTED}<br />[/quote]<br />"
        "That [b]isn&#39;t[/b] true in big towns.",
        f"[quote=&quot;ann&quot;:1a2b3c4d]{QUOTED}[/quote:1a2b3c4d]\n{ANSWER} "
        '<!-- s:) --><img src="smile.gif" alt=":)" /><!-- s:) -->',
        f'<r><QUOTE author="ann"><s>[quote=ann]</s>{QUOTED}<e>[/quote]</e></QUOTE><br/>\n{ANSWER}</r>',
        f"[Quote]{QUOTED}[/Quote]\n{ANSWER}\n\nSent from my Pixel 3 using Tapatalk",
        f'<blockquote>{QUOTED}<div class="bbCodeBlock-expandLink">Click to expand...</div></blockquote>'
        + ANSWER,
    ],
    ids=str.split(
        "plain escaped discourse bbcode blockquote hacker-news email pasted "
        "smf phpbb phpbb-xml tapatalk xenforo"
    ),
)
def test_a_quote_in_any_markup(tmp_path, write, reply):
    name = "forum.csv" if write is write_csv else "forum.jsonl"
    post, comment = Read(write(tmp_path / name, table(POST, reply))).messages
    assert (post.text, comment.text) == (POST, ANSWER)
    assert POST[slice(*quoted_passages(post, comment)[0].span)] == QUOTED


@pytest.mark.parametrize("usual", ["Fine.", "**Fine.**", "<p>Fine.", "[b]Fine.[/b]"])
@pytest.mark.parametrize(
    "reply",
    [
        f"[Quote]{QUOTED}[/Quote]{ANSWER}",
        f"<blockquote><p>{QUOTED}</p></blockquote><p>{ANSWER}</p>",
        f"On Monday, Ann wrote:\n> {QUOTED}\n{ANSWER}",
    ],
    ids=["bbcode", "html", "email"],
)
def test_one_quote_in_a_file_of_another_markup(tmp_path, usual, reply):
    read = Read(write_csv(tmp_path / "forum.csv", table(POST, reply, *[usual] * 200)))
    post, comment = read.by_id["1"], read.by_id["2"]
    assert (comment.text, read.by_id["3"].text) == (ANSWER, "Fine.")
    assert POST[slice(*quoted_passages(post, comment)[0].span)] == QUOTED


def test_plain_text_loses_nothing(tmp_path):
    texts = [POST, ">50% of people", ">>1", ">_<", "2*3*4", "<3", "[Edit]: sorry", "a_b_ c__d__ #1 <b> \\o/"]
    read = Read(write_csv(tmp_path / "forum.csv", table(*texts)))
    assert [message.text for message in read.messages] == texts


def test_the_flag_overrules_what_is_recognised_and_a_signature_is_counted(tmp_path):
    path = write_csv(tmp_path / "forum.csv", table(POST, "**No.**\n-- \nBo Young"))
    assert Read(path, markup="plain").by_id["2"].text == "**No.**\n--\nBo Young"
    mail = Read(path, markup="email")
    assert (mail.by_id["2"].text, mail.noted["signature_words"]) == ("**No.**", 2)


@pytest.mark.parametrize("markup", ["plain", "markdown"])
@pytest.mark.parametrize(
    "text", [POST.replace(". ", "."), POST.lower(), POST.lower().replace(". ", "\n")[:-1]]
)
def test_sentences_with_no_space_no_capital_or_no_stop(tmp_path, markup, text):
    (post,) = Read(write_csv(tmp_path / "forum.csv", table(text)), markup=markup).messages
    _, middle, _ = (post.text[start:end] for start, end in all_sentence_spans(post.text))
    assert middle.lower().rstrip(".") == QUOTED.lower().rstrip(".")


def test_real_run_on_quotes_leave_the_text(real_data):
    read = Read(real_data / "cmv" / "test")
    for name, pasted, answer in [
        ("t1_cw626w8", "and it has nothing to do with the fact", "Yes taking hormones"),
        ("t1_dbkfdyc", "If you're drawing a blank", "More straw man stomping."),
    ]:
        comment = read.by_id[name]
        parent = read.by_id[comment.parent_id]
        assert pasted not in comment.text
        assert (
            pasted in parent.text[slice(*quoted_passages(parent, comment)[comment.text.index(answer)].span)]
        )
