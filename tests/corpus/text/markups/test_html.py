from collections import Counter

import pytest

from argray.corpus.messages import Quote
from argray.corpus.text.markups import own_words


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("One<p>It isn&#x27;t <i>that</i>\nsimple.<p>Three", "One\n\nIt isn't that simple.\n\nThree"),
        ("<div>one<br>two<br><br>three</div>", "one\ntwo\n\nthree"),
        ("<b>One</b>\n\nTwo", "One\n\nTwo"),
        ("<ol start=3><li><p>a</p><li>b</ol><ul><li>c</ul>", "3. a\n\n4. b\n\nc"),
        ("<table><tr><th>a</th> <th>b<tr><td>1<td>2</table>", "a; b\n1; 2"),
        ("<pre><code>&gt; ls\n  a</code></pre>", "> ls\na"),
        ('<a href="x?a>b">See</a> &amp;lt;p&amp;gt; <q>so</q>', 'See &lt;p&gt; "so"'),
        ("<sarcasm> <ann@x.org> <3 a <b and c", "<sarcasm> <ann@x.org> <3 a <b and c"),
        ("<span>" * 5000 + "deep", "deep"),
        ("<p>Type <code>[b]a[/b]</code><pre>[i]b[/i]</pre>", "Type [b]a[/b]\n\n[i]b[/i]"),
        ("", ""),
    ],
    ids=lambda each: each[:30],
)
def test_own_words(html, text):
    assert own_words(html, "html") == (text, ())


@pytest.mark.parametrize(
    ("quote", "of", "author"),
    [
        ("<blockquote><p>Low.</p></blockquote>", None, None),
        ("&gt; Low.<p>", None, None),
        (
            '<aside class="quote no-group" data-username="ann" data-post="3"><div class="title">ann:</div>'
            "<blockquote><p>Low.</p></blockquote></aside>",
            "3",
            "ann",
        ),
        (
            '<blockquote data-quote="ann" data-source="post: 12"><div class="bbCodeBlock-title">'
            "ann said:</div>Low.</blockquote>",
            "12",
            "ann",
        ),
        ("<blockquote><div><cite>ann wrote:</cite>Low.</div></blockquote>", None, None),
        ('<div class="quotetitle">ann wrote:</div><div class="quotecontent">Low.</div>', None, None),
        ('<div>On 1 June 2024, Ann wrote:</div><blockquote type="cite">Low.</blockquote>', None, "Ann"),
        ('<blockquote cite="mid:a1@x.org">Low.</blockquote>', "<a1@x.org>", None),
    ],
)
def test_a_quote_with_what_it_names(quote, of, author):
    assert own_words(f"{quote}No.", "html") == ("No.", (Quote("Low.", 0, of, author),))


def test_what_is_left_out_is_counted():
    noted = Counter()
    html = '<p>No.<img alt="a cat"><script>go()</script><div class="gmail_signature">Bo Young, Leeds</div>'
    assert own_words(html, "html", noted=noted) == ("No.", ())
    assert noted == {"hidden_words": 3, "signature_words": 3}
