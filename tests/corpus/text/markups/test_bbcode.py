import pytest

from argray.corpus.messages import Quote
from argray.corpus.text.markups import own_words


@pytest.mark.parametrize(
    ("bbcode", "text"),
    [
        ("[B]No.[/b] [color=#f00][size=3]Never[/size][/color] &amp; *so*", "No. Never & *so*"),
        ("[url=http://a.b/it's]See[/url] [url]http://c.d[/url][img]http://e.f[/img]", "See http://c.d"),
        ("Why:[list=1][*]a[*]b[/list][list][*]c[/list]", "Why:\n\n1. a\n\n2. b\n\nc"),
        ("[code]> a[i]\n[b]c[/b][/code]", "> a[i]\n[b]c[/b]"),
        ("[code]a<br>b[/code]", "a<br>b"),
        ("<t>a &lt;br&gt; b<br/>\n<br/>\nc</t>", "a <br> b\n\nc"),
        ("[s]he [sic] [b side] [u]said[/u]", "[s]he [sic] [b side] said"),
        ("[b:1x2y3z4a]No[/b:1x2y3z4a]", "No"),
        ("[quote=ann]Never closed", "Never closed"),
        ("Never opened[/quote]No.", "Never opened\n\nNo."),
    ],
)
def test_own_words(bbcode, text):
    assert own_words(bbcode, "bbcode") == (text, ())


@pytest.mark.parametrize(
    ("tag", "of", "author"),
    [
        ("[quote]", None, None),
        ("[QUOTE=Ann O'Neil;12]", "12", "Ann O'Neil"),
        ('[QUOTE="ann, post: 12, member: 7"]', "12", "ann"),
        ("[quote='ann' pid='12' dateline='1717243200']", "12", "ann"),
        ("[quote=ann post_id=12 time=1717243200 user_id=7]", "12", "ann"),
        ("[quote author=ann link=topic=4.msg12#msg12 date=1717243200]", "12", "ann"),
        ("[quote=&quot;ann&quot;:1x2y3z4a]", None, "ann"),
    ],
)
def test_a_quote_with_what_it_names(tag, of, author):
    assert own_words(f"{tag}[i]Low.[/i][/quote]No.", "bbcode") == ("No.", (Quote("Low.", 0, of, author),))


def test_nested_quotes_are_the_outer_ones_and_quotes_of_two_posts_stay_apart():
    text, quotes = own_words(
        "[quote=a;2][quote=b;1]Old[/quote]New[/quote][quote=c;3]Also[/quote]No.", "bbcode"
    )
    assert (text, quotes) == ("No.", (Quote("Old\n\nNew", 0, "2", "a"), Quote("Also", 0, "3", "c")))
